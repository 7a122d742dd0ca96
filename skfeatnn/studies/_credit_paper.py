"""The figures that O'Dea, Griffith and O'Riordan print, under our column names."""

from __future__ import annotations

import pandas as pd

TABLE_1 = pd.DataFrame(
    [
        ("checking_status", 0.08166752, 0.04533132),
        ("duration", 0.01565728, 0.01175013),
        ("credit_history", 0.03506461, 0.02039325),
        ("purpose", 0.02510743, 0.00945620),
        ("credit_amount", 0.01835606, 0.02097592),
        ("savings_status", 0.04112237, 0.02461317),
        ("employment", 0.01262678, 0.00581796),
        ("installment_commitment", 0.00467093, 0.00258875),
        ("personal_status", 0.00621573, 0.00404868),
        ("other_parties", 0.00481950, 0.00893288),
        ("residence_since", 0.00117720, 0.00064023),
        ("property_magnitude", 0.01892740, 0.00971905),
        ("age", 0.01454505, 0.00788522),
        ("other_payment_plans", 0.00604603, 0.00699498),
        ("housing", 0.01267492, 0.01136562),
        ("existing_credits", 0.00131140, 0.00119170),
        ("job", 0.00468588, 0.00326961),
        ("num_dependents", 0.00030049, 0.00049862),
        ("own_telephone", 0.00002599, 0.00002691),
        ("foreign_worker", 0.00523591, 0.02339419),
    ],
    columns=["attribute", "paper_gain", "paper_gain_ratio"],
)

TABLE_2 = {
    "checking_status": 3,
    "duration": 4,
    "credit_history": 5,
    "credit_amount": 4,
    "savings_status": 5,
    "housing": 3,
    "foreign_worker": 1,
}

TABLES_3_AND_4 = pd.DataFrame(
    [
        ("selected", 1, 27, 77.83, 75.85),
        ("selected", 2, 54, 77.58, 74.45),
        ("selected", 3, 81, 78.88, 74.45),
        ("selected", 4, 108, 80.38, 73.15),
        ("all", 1, 74, 85.99, 72.66),
        ("all", 2, 148, 86.49, 72.36),
        ("all", 3, 222, 88.19, 72.36),
        ("all", 4, 296, 92.69, 71.46),
    ],
    columns=["attributes", "hidden", "paper_links", "paper_train", "paper_test"],
)
