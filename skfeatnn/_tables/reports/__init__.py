"""What every table model reports: reasons, stability and its document."""
