"""What words mean, and what is known of each source of data: tables only, with one module for each topic.

The languages are English, Chinese, German, French, Spanish, Portuguese, Japanese and Korean. The sources are GDC,
SEER, cBioPortal, Xena, REDCap, CDISC and X-tile.
"""
