"""Both papers' experiments, as functions that return their results."""

from skfeatnn.studies.dnf import DnfStudy, run_dnf_study
from skfeatnn.studies.german_credit import CreditStudy, run_credit_study

__all__ = ["CreditStudy", "DnfStudy", "run_credit_study", "run_dnf_study"]
