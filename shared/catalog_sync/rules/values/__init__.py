"""Converts values between Collibra's form and Google's."""
