"""Tables of the words that occur in clinical data, with one module for each topic and no logic.

The languages are English, Chinese, German, French, Spanish, Portuguese, Japanese and Korean. The sources are GDC, SEER,
cBioPortal, Xena, REDCap, CDISC and X-tile.
"""
