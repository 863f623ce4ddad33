"""Patterns for ids and for the names of id columns. Names are matched without letter case, spaces or punctuation."""

_PATIENT = (
    "(?:bcr)?patient|patienten|patientin|paciente|subject|sujet|sujeto|participante?|proband|probanden|teilnehmer"
    "|患者|病人|病例|受试者|症例|被験者|환자|대상자"
)
_NUMBER = (
    "id|identifier|identifiant|identificador|barcode|no|nr|num|number|nummer|numero|número|numéro|nº|n|code|codigo"
    "|código|编号|編號|号|番号|번호"
)
# These headings name the patient explicitly. The other `PATIENT_HEADINGS` may number records or admissions.
EXPLICIT_PATIENT_HEADINGS = (f"(?:{_PATIENT})(?:{_NUMBER})?", f"(?:{_NUMBER})(?:d[eou]l?)?(?:{_PATIENT})")
PATIENT_HEADINGS = (
    *EXPLICIT_PATIENT_HEADINGS,
    "(?:p|pt|pat|case|submitter|casesubmitter|u?subj|record|person)?id",
    "mrn|medicalrecord(?:no|number)|(?:hosp|hospital|unit|chart|nhs|ur)(?:no|num|number)",
    "pat(?:nr|no)|fall(?:nr|nummer)",
    "ipp|nip|(?:n|no|numéro|numero)(?:de)?dossier",
    "nhc|(?:n|nº|n[uú]mero)?(?:de)?historiacl[ií]nica",
    "(?:n|nº|n[uú]mero)?(?:do)?prontu[aá]rio",
    "住院号|住院號|病案号|病历号|病歷號|门诊号|カルテ番号|診察券番号|등록번호|병록번호|차트번호",
)
NAME_HEADINGS = (f"(?:{_PATIENT}|full)?name|姓名|(?:{_PATIENT})(?:姓名|氏名)|氏名|이름|성명|nom|nombre|nome",)
# A column that numbers the visits or samples of a patient. This is searched for anywhere in the name.
VISIT_HEADING = r"(?i)visit|besuch|time.?point|cycle|seq|day|week|month|year|(?<![a-z])ady|访视|次数|回数|방문"

# The value of the option `patient` which states that every row is a different patient.
EACH_ROW = "(each row)"

# A barcode names the patient, and optionally the sample type, vial and aliquot. R replaces hyphens with dots.
TCGA_BARCODE = r"(?i)TCGA[-._][0-9A-Z]{2}[-._][0-9A-Z]{4}(?:[-._]\d\d[-._0-9A-Z]*)?"
TCGA_PATIENT_LENGTH = 12
TCGA_FIRST_NORMAL_TYPE, TCGA_LAST_NORMAL_TYPE = 10, 29

ENSEMBL_WITH_VERSION = r"^(ENS[A-Z]*\d{6,})\.\d+$"
ARRAY_PROBE = r".*_at|ILMN_\d+|A_\d\d_P\d+"

# The totals that HTSeq and STAR list among the genes. R puts an X before an underscore.
COUNT_SUMMARIES = (
    r"X?__[a-z_]+|N_(?:unmapped|multimapping|noFeature|ambiguous)"
    "|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
)
