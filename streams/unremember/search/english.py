"""The little that ranking knows of English. Text in other languages is matched word for word."""


def _set(words: str) -> frozenset[bytes]:
    return frozenset(words.encode().split())


#: Words that say nothing of the topic, with the pieces that are left of contractions.
FILLER = _set("""
    a about after again all also am an and any are as at be because been before being both but by ca could d did do
    does doing during each for from had has have having he her here hers herself him himself his how i if in into is
    it its itself just ll m me more most my myself no nor not of off on once only or other our ours ourselves out over
    own re s same she should so some such than that the their theirs them themselves then there these they this those
    through to too until up us ve very was we were what when where which while who whom whose why with wo would you
    your yours yourself
""")

#: Words with which a question asks, and which its answer is unlikely to have.
ASKING = _set("according kind kinds likely many mention mentioned much said say sort tell type types will")

#: Words that help to rank, but whose absence from every memory does not show that the topic is unknown.
VAGUE = _set("""
    anything discuss discussed ever everything get go happen happened know like recall recently remember something
    talk talked thing things think
""")

#: Words that ask for a detail of a person's profile, and words that give it. Small embedders miss many of these.
TOPICS = [
    (_set(asking), _set(giving))
    for asking, giving in {
        "reach contact touch notify": "email mail phone sms whatsapp telegram slack voicemail",
        "diet dietary": "vegan vegetarian pescatarian halal kosher gluten lactose allergic allergy",
        "job profession occupation career employer": "job work employed hired",
        "pet": "dog cat puppy kitten rabbit hamster parrot",
        "kid child": "kid child son daughter baby toddler",
        "sibling": "brother sister",
        "parent": "mother father mom mum dad",
        "spouse partner married": "husband wife married girlfriend boyfriend fiance fiancee",
    }.items()
]

NUMBER_WORDS = _set("two three four five six seven eight nine ten few couple twice first second third")

FIRST_PERSON = _set("i me my mine myself we our")

TIME_WORDS = _set("""
    yesterday today tonight tomorrow ago last next recently since week weeks weekend month months year years
    monday tuesday wednesday thursday friday saturday sunday
    january february march april june july august september october november december
""")

#: Forms that the stemmer cannot trace to their word. Those with a common second meaning (left, rose, bit) stay out.
IRREGULAR = {
    form.encode(): forms.split(":")[0].encode()
    for forms in """
        become:became begin:began:begun break:broke:broken bring:brought build:built buy:bought catch:caught
        child:children choose:chose:chosen come:came dig:dug draw:drew:drawn drink:drank:drunk drive:drove:driven
        eat:ate:eaten fall:fell:fallen feed:fed feel:felt fight:fought find:found fly:flew:flown foot:feet
        forget:forgot:forgotten freeze:froze:frozen get:got:gotten give:gave:given go:went:gone:goes grow:grew:grown
        hang:hung hear:heard hide:hid:hidden hold:held keep:kept know:knew:known lead:led learn:learnt lend:lent
        lose:lost make:made man:men mean:meant meet:met pay:paid ride:rode:ridden run:ran say:said see:saw:seen
        seek:sought sell:sold send:sent shoot:shot sing:sang:sung sit:sat sleep:slept speak:spoke:spoken spend:spent
        stand:stood steal:stole:stolen swim:swam take:took:taken teach:taught tell:told think:thought
        throw:threw:thrown tooth:teeth understand:understood wake:woke wear:wore:worn win:won woman:women
        write:wrote:written
    """.split()  # noqa: SIM905
    for form in forms.split(":")[1:]
}
