"""The sources that Methods cites.

A sentence cites by a key in brackets, as in "[Cox 1972]". That reads well as it is, and survives in saved work.
"""

import re
from collections.abc import Sequence

REFERENCES = {
    "Aalen 1978": "Aalen OO, Johansen S. An empirical transition matrix for non-homogeneous Markov chains based on "
    "censored observations. Scand J Stat 1978;5:141-150.",
    "Blanche 2013": "Blanche P, Dartigues JF, Jacqmin-Gadda H. Estimating and comparing time-dependent areas under "
    "receiver operating characteristic curves for censored event times with competing risks. Stat Med "
    "2013;32:5381-5397.",
    "Camp 2004": "Camp RL, Dolled-Filhart M, Rimm DL. X-tile: a new bio-informatics tool for biomarker assessment and "
    "outcome-based cut-point optimization. Clin Cancer Res 2004;10:7252-7259.",
    "Cheng 2013": "Cheng J, Greshock J, Shi L, Zheng S, Menius A, Lee K. Good practice guidelines for biomarker "
    "discovery from array data: a case study for breast cancer prognosis. BMC Syst Biol 2013;7(Suppl 4):S2.",
    "Clopper 1934": "Clopper CJ, Pearson ES. The use of confidence or fiducial limits illustrated in the case of the "
    "binomial. Biometrika 1934;26:404-413.",
    "Cox 1972": "Cox DR. Regression models and life-tables. J R Stat Soc Series B 1972;34:187-220.",
    "DeLong 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more correlated receiver "
    "operating characteristic curves: a nonparametric approach. Biometrics 1988;44:837-845.",
    "Efron 1977": "Efron B. The efficiency of Cox's likelihood function for censored data. J Am Stat Assoc "
    "1977;72:557-565.",
    "Faraggi 1996": "Faraggi D, Simon R. A simulation study of cross-validation for selecting an optimal cutpoint in "
    "univariate survival analysis. Stat Med 1996;15:2203-2213.",
    "Fine 1999": "Fine JP, Gray RJ. A proportional hazards model for the subdistribution of a competing risk. J Am "
    "Stat Assoc 1999;94:496-509.",
    "Grambsch 1994": "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted "
    "residuals. Biometrika 1994;81:515-526.",
    "Gray 1988": "Gray RJ. A class of K-sample tests for comparing the cumulative incidence of a competing risk. Ann "
    "Stat 1988;16:1141-1154.",
    "Harrell 1982": "Harrell FE Jr, Califf RM, Pryor DB, Lee KL, Rosati RA. Evaluating the yield of medical tests. "
    "JAMA 1982;247:2543-2546.",
    "Holländer 2004": "Holländer N, et al. Confidence intervals for the effect of a prognostic "
    "factor after selection of an 'optimal' cutpoint. Stat Med 2004;23:1701-1713.",
    "Holm 1979": "Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat 1979;6:65-70.",
    "Kaplan 1958": "Kaplan EL, Meier P. Nonparametric estimation from incomplete observations. J Am Stat Assoc "
    "1958;53:457-481.",
    "Lin 1993": "Lin DY, Wei LJ, Ying Z. Checking the Cox model with cumulative sums of martingale-based residuals. "
    "Biometrika 1993;80:557-572.",
    "McShane 2005": "McShane LM, Altman DG, Sauerbrei W, et al. Reporting recommendations for tumor marker prognostic "
    "studies (REMARK). J Natl Cancer Inst 2005;97:1180-1184.",
    "Miller 1982": "Miller R, Siegmund D. Maximally selected chi square statistics. Biometrics 1982;38:1011-1016.",
    "Nadeau 2003": "Nadeau C, Bengio Y. Inference for the generalization error. Mach Learn 2003;52:239-281.",
    "Venet 2011": "Venet D, Dumont JE, Detours V. Most random gene expression signatures are significantly associated "
    "with breast cancer outcome. PLoS Comput Biol 2011;7:e1002240.",
}

_CITATION = re.compile(rf"\[({'|'.join(REFERENCES)})\]")


def number_citations(texts: Sequence[str]) -> tuple[list[str], list[str]]:
    """The texts with a number in place of each key, and the list of references in the order of first citation."""
    keys = list(dict.fromkeys(key for text in texts for key in _CITATION.findall(text)))
    numbered = [_CITATION.sub(lambda citation: f"[{keys.index(citation[1]) + 1}]", text) for text in texts]
    return numbered, [f"{number}. {REFERENCES[key]}" for number, key in enumerate(keys, 1)]
