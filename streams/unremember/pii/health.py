"""Statements about somebody's health. A disease that is only talked about is nobody's personal data."""

import re
from collections.abc import Iterator

from unremember.pii.findings import Finding
from unremember.pii.folding import Folded


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These are about health wherever a person is near.
_CONDITIONS = _words("""
    adhd alcoholism alzheimer anaemia anemia angina anorexia antidepressant antidepressants appendicitis arrhythmia
    arthritis asthma asthmatic autism autistic biopsy bipolar bronchitis bulimia carcinoma celiac chemo chemotherapy
    chlamydia cirrhosis coeliac colitis concussion copd crohn dementia diabetes diabetic dialysis dyslexia dyslexic
    eczema emphysema endometriosis epilepsy epileptic fibromyalgia fibrosis glaucoma gonorrhea gout haemophilia
    hemophilia hepatitis hernia herpes hiv hypertension hyperthyroidism hypothyroidism hysterectomy ibs inhaler insomnia
    ivf leukaemia leukemia lupus lymphoma mastectomy melanoma migraine migraines miscarriage ocd osteoporosis pacemaker
    pcos pneumonia pregnancy pregnant psoriasis psychosis ptsd radiotherapy schizophrenia sclerosis suicidal syphilis
    tinnitus tuberculosis tumor tumour wheelchair adderall albuterol alprazolam amlodipine amoxicillin atorvastatin
    citalopram diazepam epipen escitalopram fluoxetine gabapentin insulin levothyroxine lexapro lisinopril losartan
    metformin methadone metoprolol omeprazole oxycodone ozempic prednisone prozac ritalin salbutamol sertraline
    simvastatin tramadol warfarin xanax zoloft
""")
# These have other meanings, or are often a mere topic, and count only as something that a person has.
_AILMENTS = _words("""
    abortion addiction aids allergies allergy anxiety apnea cancer cholesterol covid depression disability disease
    disorder flu gastritis infection intolerance parkinson seizure seizures stroke surgery syndrome transplant ulcer
""")
_PHRASES = {
    "diagnosed": r"diagnosed (?:with|as having) (?:an? )?[\w'-]+(?: (?!and|but|in|at|last|on|by|when|so)[\w'-]+){0,2}",
    "diagnosis": r"(?<![^\n_])(?<!error_)diagnosis: [^\n]{3,80}",
    "allergic": r"allergic (?:reaction )?to [\w-]+",
    "allergies": r"allergies: (?!none)[^\n]{3,80}",
    "medication": r"medication: (?!none)[^\n]{3,80}|(?:(?<=\bon |\bmy )|(?<=\bhis |\bher ))medication",
    "medications": r"medications: (?!none)[^\n]{3,80}",
    "intolerant": r"(?:lactose|gluten)[ -]intolerant",
    "blood": r"blood[ _](?:type|group)(?: is|:)? (?:ab|a|b|o)\b[+-]?|(?:high|low) blood (?:pressure|sugar)",
    "heart": r"heart (?:attack|condition|failure|murmur)",
    "attacks": r"panic attacks",
}
_STATEMENTS = {word: re.compile(pattern) for word, pattern in _PHRASES.items()}
_TRIGGERS = _CONDITIONS | _AILMENTS | set(_PHRASES)
_MACHINERY = re.compile(r"\b(?:outage|bug|issue|problem|failure|error|fault|incident|crash|leak)s? (?:\w+ ){0,2}$")
_WORD = re.compile(r"[a-z]{3,}")
_SOMEBODY = re.compile(
    r"(?<![a-z])(?:i|my|me|he|she|his|her|him|you|your|patient|user|customer|has|had|have|takes?|taking|needs|uses"
    r"|suffer\w*|prescri\w+|started|tested|conditions?:|(?:is|was)(?: on| \w+ (?:weeks|months))? $)(?![a-z]\B)"
)
_HAVING = re.compile(
    r"(?<![a-z])(?:has|have|had|having|got|caught|my|his|her|(?:suffer|recover)\w* from|underwent|undergoing|history of"
    r"|(?:treat\w+|positive|therapy) for|(?:struggl|liv|deal)\w+ with|battl\w+|surviv\w+|died of|conditions?:)"
    r" (?:an? |the )?(?:(?!(?:about|for|on|to|of|in|and|no) )[\w'-]+ ){0,2}$"
)


def find_health(text: Folded) -> Iterator[Finding]:
    present = _TRIGGERS.intersection(_WORD.findall(text.lower))
    for word in present:
        if statement := _STATEMENTS.get(word):
            for match in statement.finditer(text.lower):
                if not _MACHINERY.search(text.before(match.start())):
                    yield Finding(*match.span(), "HEALTH")
        if word in _CONDITIONS or word in _AILMENTS:
            cue = _SOMEBODY if word in _CONDITIONS else _HAVING
            for match in re.finditer(rf"{word}(?<![a-z]{word})(?![a-z_])", text.lower):
                sentence = text.before(match.start(), 64).rpartition(". ")[2]
                if cue.search(sentence) and not text.after(match.end()).startswith((" of ", " research", " awareness")):
                    yield Finding(*match.span(), "HEALTH")
