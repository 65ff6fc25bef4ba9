import pytest

from unremember.model.categories import CATEGORIES

FOUND = {
    "PERSON": [
        "Call Orla Vennick",
        "Call ORLA VENNICK",
        "call orla vennick",
        "thanks priya, see you tomorrow",
        "Tomasz prefers window seats",
        "The lease was countersigned by Ngozi Adeyemi-Clarke last spring.",
        "Contact Ana in writing",
        {"customer": {"last_name": "Vennick"}},
        {"Orla Vennick": 3},
    ],
    "LOCATION": ["She moved to Lisbon", "flying to osaka next week", "Ship it to 14 Alder Road", {"city": "Tromsø"}],
    "STREET_ADDRESS": [
        "I live at 221B Baker Street, London",
        "send it to 48 larkspur lane apt 3",
        "Die Adresse ist Hauptstraße 12, 10115 Berlin",
        "PO Box 1182",
    ],
    "EMAIL_ADDRESS": [
        "quill@billing.corp",
        "<Ana.O'Neil+x@Example.COM>",
        "zoë@bücher.example",
        "a\u200bna@example.com",
    ],
    "PHONE_NUMBER": [
        "+44 20 7946 0958",
        "+14155550132",
        "(415) 555-0132",
        "415.555.0132",
        "it is 020 7946 0958",
        "06 12 34 56 78",
        "call me on 5550132",
        "Phone:\n21 555 0132",
        "My phone number is 4155550132",
        "Her number is 98765 43210",
        {"mobile": 4155550132},
    ],
    "CREDIT_CARD": [
        "card 2400 0000 0000 0002",
        "4111-1111-1111-1111",
        "4111\u200b1111\u200b1111\u200b1111",
        "3782 822463 10005",
        "4111 1111 1111 1111 12/29",
        "4111 1111 1111 1111 123",
        {"payments": [{"pan": 4111111111111111}]},
        {"number": 4111111111111111.0},
    ],
    "US_SSN": ["536-22-8726", "my ssn is 536228726", {"social_security_number": "536 22 8726"}],
    "IBAN_CODE": ["Pay DE89 3704 0044 0532 0130 00 today", "gb82west12345698765432", "BE68 5390 0754 7034 from now"],
    "IP_ADDRESS": ["signed in from 203.0.113.57.", "2001:db8:85a3::8a2e:370:7334", "my IP is 192.168.1.20"],
    "CRYPTO": ["send it to 1BoatSLRHtKNngkdXEeobR76b53LETtpyT"],
    "UK_NHS": ["NHS number 943 476 5919"],
    "UK_NINO": ["National Insurance number AB 12 34 56 C"],
    "US_ITIN": ["ITIN 912-70-1234"],
    "US_PASSPORT": ["passport no. 912803456"],
    "US_BANK_NUMBER": ["my bank account is 945456787654"],
    "US_DRIVER_LICENSE": ["driver's license D1234567"],
    "DATE_TIME": ["due on 3 March 2027", "due 2027-03-03"],
    "DATE_OF_BIRTH": [
        "I was born on 4 July 1988",
        "DOB: 07/04/1988",
        "her birthday is March 3rd",
        {"dateOfBirth": "1988-07-04"},
    ],
    "HEALTH": [
        "I was diagnosed with type 2 diabetes",
        "Allergic to peanuts",
        "she takes sertraline",
        "My dad has stage 3 cancer",
        "Ana is pregnant",
        "Has a peanut allergy",
        "User is diabetic",
        {"diagnosis": "J45.9"},
    ],
    # Joined here, so that no scanner of repositories takes them for real.
    "SECRET": [
        "AKIA" + "Q3EGRT5XW7YB2N4P",
        "use ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8",
        "OPENAI_API_KEY=sk-" + "proj-a1B2c3D4e5F6g7H8i9J0k1L2",
        "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEowIBAAKCAQEA7bq98s1Zx\n-----END RSA PRIVATE KEY-----",
        "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiIxMjM0In0.dBjftJeZ4CVPmB92K27uhbUJU1p1r",
        "unr1.acme.k7f3." + "0f" * 32,
        "postgresql://app:" + "s3cr3tpw@db.internal/app",
        "Authorization: Bearer " + "9f8e7d6c5b4a39281706f5e4",
        "my password is hunter2",
        "My password is swordfish.",
        "The wifi password is Tr0ub4dor&3",
        "the password for the staging box is 'opensesame'",
        "I changed my password to Blue!Heron42",
        "DB_PASSWORD=correcthorse",
        "my PIN is 4821",
        "My password is 123456",
        "The API key is 8f14e45fceea167a5a36dedd4bea2543",
        {"auth": {"password": "swordfish"}},
        "passphrase: 'correct horse battery staple'",
        {"client_secret": "Zx81kLq0Pw7Rt5Yv"},
    ],
}

CLEAN = [
    "job finished at 1798761600000005",
    "Rotate logs every Friday",
    "Prefers email",
    "Call <PERSON> at <PHONE_NUMBER>",
    "Bitte die Rechnung bis Freitag bezahlen",
    "Supplier codename is teal-heron-12",
    "Fix the import in main.py tomorrow",
    "Restart Kafka, then check Grafana and Jenkins",
    "2027-01-02T18:06:14.123Z INFO worker-3 committed offset 4155550132 in 12.5 ms",
    "2027-01-02 18:06:14 ERROR connection to 10.0.3.17:5432 refused",
    "listening on 127.0.0.1:8080 and 0.0.0.0",
    "request 550e8400-e29b-41d4-a716-446655440000 failed",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    "upgraded to version 4.12.0.1, then numpy==2.4.6",
    "Order 415-555-0132 has shipped",
    "order id 4111111111111111",
    "Revenue was 1,204,550.75, up 0.4111111111111111",
    "git clone git@github.com:acme/widgets.git",
    "npm install react@18.2.0 and use logo@2x.png",
    "def area(radius): return math.pi * radius ** 2",
    "SELECT id, total FROM orders WHERE status = 'open'",
    "The Great Depression began with a crash",
    "Funding for cancer research doubled",
    "The outage was diagnosed with tcpdump",
    "The test has an SQL injection and a stroke of luck",
    {"step": 3, "status": "running", "role": "assistant", "ts": 1798761600, "id": "a3f9c2", "scores": [0.25, 1e-9]},
    {"plan": ["draft outline", "review", "publish"], "tool": "web_search", "done": False},
]

NO_SECRET = [
    "I forgot my password, can you reset it?",
    "My password is incorrect.",
    "my password is too short",
    "my password is terrible",
    "The password is case-sensitive",
    "The password is 12 characters long",
    "Use your password to sign in",
    "Send the password to admin@example.com",
    "Sent the password to user42",
    "The password reset is 30-minute work",
    "password = os.environ['DB_PASSWORD']",
    "connect(user=user, password=password)",
    "self.password = password2",
    "password = hashed",
    "def login(name: str, password: str) -> None:",
    "password: ${DB_PASSWORD}",
    "password: ********",
    "password: <SECRET>",
    "Password: required",
    "PWD=/home/app",
    "api_key = 'YOUR_API_KEY'",
    "api_key=settings.openai_api_key",
    "export OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx",
    "The secret is patience",
    "secret: prod-db-credentials-2",
    "A key starts with -----BEGIN PRIVATE KEY-----",
    "postgresql://user:password@localhost/db",
    "task-0123456789abcdef0123456789 uses sk-learn",
    "GPIO pin: 1024",
    {"next_page_token": "CiAKGjBpNDd2Nmp2Zml2", "max_tokens": 4096, "key": "9fceb02d0ae598e9", "password": None},
    {"idempotency_key": "550e8400-e29b-41d4-a716-446655440000", "password": {"type": "string"}},
]


@pytest.mark.parametrize(("category", "content"), [(name, one) for name, all_ in FOUND.items() for one in all_])
def test_personal_data_is_tagged_in_its_usual_forms(read, category, content):
    assert category in read(content).categories


def test_every_listed_category_is_one_that_is_found():
    assert set(FOUND) == CATEGORIES


@pytest.mark.parametrize("content", CLEAN)
def test_machine_text_and_plain_facts_stay_clean(read, content):
    assert read(content).categories == set()


@pytest.mark.parametrize("content", NO_SECRET)
def test_talk_of_secrets_is_no_secret(read, content):
    assert "SECRET" not in read(content).categories


@pytest.mark.parametrize(
    ("content", "category"),
    [("Write to orla.vennick@example.com", "EMAIL_ADDRESS"), ("Call about card 4111 1111 1111 1111", "CREDIT_CARD")],
)
def test_one_thing_is_not_also_reported_as_another(read, content, category):
    assert read(content).categories == {category}
