"""The codes for what happened to a patient, as tables are read into them and curves are fitted from them."""

CENSORED, EVENT, COMPETING = 0, 1, 2
