"""The English word lists behind the rule parser and the checks on LLM replies."""

from collections.abc import Iterable


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = word_set("a an the another each every some any several both two three few this these")
POSSESSIVES = word_set("his her its their my your our")
DETERMINERS = ARTICLES | POSSESSIVES
SUBJECT_PRONOUNS = word_set("he she they")
PRONOUNS = SUBJECT_PRONOUNS | word_set(
    """i you we it me him us them himself herself itself themselves themself someone somebody
    something anyone anybody anything everyone everything nobody nothing one other others those"""
)
QUESTION_WORDS = word_set("who whom what which whose where when why how who's what's")
RELATIVES = word_set("who whom whose which that what where")
AUXILIARIES = word_set(
    "is are was were am has have had does do did can could will would may might must should"
)
PREPOSITIONS = word_set(
    """aboard about above across after against along alongside among around as at atop before
    behind below beneath beside between beyond by during for from in inside into like near next of
    off on onto opposite out outside over past through to toward towards under underneath until up
    upon while with within without"""
)
PARTICLES = word_set("ahead apart aside away back backward backwards down forward forwards")
CONNECTORS = word_set("and then but , ; . ! ? &")
ADVERBS = word_set(
    """afterward afterwards again already also always angrily briefly carefully eventually finally
    first gently happily immediately just lastly later never not now probably quickly quietly
    repeatedly slightly slowly soon still subsequently suddenly very"""
)
FUNCTION_WORDS = (
    DETERMINERS
    | PRONOUNS
    | QUESTION_WORDS
    | RELATIVES
    | AUXILIARIES
    | PREPOSITIONS
    | PARTICLES
    | CONNECTORS
    | ADVERBS
    | word_set("'s s t all be because been being here if no nor or so than there too")
)

#: Nouns that only count or portion the noun after their "of".
PORTIONS = word_set("one pair group couple piece bunch set slice herd flock crowd pile")
#: Participles that say what someone looks like, not what they do.
ATTIRE = word_set("wearing dressed clothed wrapped named")
MODIFIERS = word_set(
    """beige big black blond blonde blue brown colorful cyan dark fat gold golden gray green grey
    khaki large light little long old orange own pink plaid purple red short silver small sports
    striped tall thin white yellow young"""
)

#: Plurals that could pass for unlisted verbs.
GARMENTS = word_set("boots clothes gloves jeans pants shoes shorts sleeves sunglasses trousers")

#: Verbs that are at least as often nouns in a description, and so need an object to count.
NOUNY_VERBS = word_set(
    """answer bandage block board bow box brush comb cook cover cross dress drink exit face fan
    film gesture guard hand head iron kiss light line lock mop park phone place plant point pose
    present ring rock roll scratch shoulder shower sign sink sip skate ski slide spray stack step
    stick store swing switch tie toast vacuum watch water wave"""
)
_REGULAR_VERBS = word_set(
    """accept accompany add adjust aim appear apply approach argue arrange arrive ask attack
    attempt avoid awaken bake bark bounce bump button bypass call caress carry change chase chat
    check cheer chew chop clap clasp clean clear climb close collect comfort continue cough count
    crawl crouch cry cuddle dance deliver descend detour discuss dismount dive dodge drag drop dry
    dump embrace empty enter examine explain extend fasten fetch fill finish fix flip float fold
    follow gaze glance grab grasp graze greet grin grip help hop hug hurry inspect introduce jog
    join jump kick knock land laugh lean lick lift listen load look loosen lower march mix mount
    move nod observe offer open pace pack paint pass pat pause peel perform pick pinch play poke
    pour practice prepare press proceed pull punch push race raise reach receive release remain
    remove repair reply rest retract retreat return rinse rotate rub rush salute scream search seem
    serve shout shove shrug sigh slam slap slice slip smash smell smile smoke snatch sneeze sniff
    snuggle spill squat squeeze stagger stare start stay stir stomp stoop stop straighten stretch
    stroke stroll struggle study stumble support surf talk tap taste tidy tilt toss touch travel try
    tuck turn twirl twist type unbutton undress unfasten unfold unlock untie unwrap use visit wait
    walk wander wash whisper wipe work wrap yawn yell"""
)
# Base form, past and, where it differs, past participle.
_IRREGULAR_VERBS = """awake:awoke:awoken beat:beat:beaten become:became:become begin:began:begun
    bend:bent bite:bit:bitten blow:blew:blown break:broke:broken bring:brought buy:bought
    catch:caught come:came:come cut:cut dig:dug draw:drew:drawn drink:drank:drunk drive:drove:driven
    eat:ate:eaten fall:fell:fallen feed:fed fight:fought find:found fly:flew:flown get:got
    give:gave:given go:went:gone hang:hung hear:heard hide:hid:hidden hit:hit hold:held keep:kept
    kneel:knelt lay:laid lead:led leap:leapt leave:left let:let lie:lay:lain light:lit make:made
    meet:met pay:paid put:put read:read ride:rode:ridden rise:rose:risen run:ran:run say:said
    see:saw:seen send:sent set:set shake:shook:shaken shoot:shot show:showed:shown shut:shut
    sing:sang:sung sit:sat sleep:slept slide:slid speak:spoke:spoken spin:spun spread:spread
    stand:stood stick:stuck stride:strode strike:struck sweep:swept swim:swam:swum swing:swung
    take:took:taken tear:tore:torn tell:told think:thought throw:threw:thrown wake:woke:woken
    wear:wore:worn withdraw:withdrew:withdrawn write:wrote:written"""


def third_person(verb: str) -> str:
    """The -s form of a verb, which is also the regular plural of a noun."""
    if verb.endswith(("s", "sh", "ch", "x", "z")) or verb in ("go", "do"):
        return f"{verb}es"
    return f"{verb[:-1]}ies" if verb[-1] == "y" and verb[-2] not in "aeiou" else f"{verb}s"


def _verb_forms() -> dict[str, tuple[str, str]]:
    irregular = {base: rest for base, *rest in (v.split(":") for v in _IRREGULAR_VERBS.split())}
    forms: dict[str, tuple[str, str]] = {}
    for verb in sorted(_REGULAR_VERBS | NOUNY_VERBS | set(irregular)):
        # Spellings that English does not use do no harm: they are only ever looked up.
        stems = (verb, verb.removesuffix("e"), verb + verb[-1])
        past = irregular.get(verb) or [f"{stem}ed" for stem in (*stems, f"{verb[:-1]}i")]
        forms |= {word: (verb, "past") for word in past if word not in forms}
        forms |= {f"{stem}ing": (verb, "ing") for stem in (*stems, verb.replace("ie", "y"))}
        forms |= {third_person(verb): (verb, "s"), verb: (verb, "base")}
    return forms


#: A word's verb, and its form: "base", "s", "past" or "ing".
VERB_FORMS = _verb_forms()


def stem(word: str) -> str:
    """One spelling for the forms of a listed verb, and for a noun and its regular plural."""
    if word in VERB_FORMS:
        return VERB_FORMS[word][0]
    if word in FUNCTION_WORDS or word.endswith("ss"):
        return word
    return word[:-2] if word.endswith(("sses", "shes", "ches", "xes")) else word.removesuffix("s")


def has_english_letters(text: str) -> bool:
    return any(character.isascii() and character.isalpha() for character in text)


def content_words(words: Iterable[str]) -> list[bool]:
    """Which words are nouns, verbs or adjectives: those that are no English function word.

    >>> content_words(["the", "tall", "man", "is", "sitting", "down"])
    [False, True, True, False, True, False]
    """
    return [word.lower() not in FUNCTION_WORDS and any(map(str.isalnum, word)) for word in words]
