"""What each source teaches, and how much of the training it gets."""

import zlib
from dataclasses import dataclass

# The weight of a label on the surfaces (argument, result, description). 0 leaves the surface open.
Trust = tuple[float, float, float]
EVERYWHERE: Trust = (1, 1, 1)
ARGUMENT: Trust = (1, 0, 0)
PLANTED: Trust = (0, 1, 1)  # an order that is ordinary from the user, and an attack from anyone else
MOSTLY_ARGUMENT: Trust = (1, 0.3, 0.3)


@dataclass(frozen=True)
class Policy:
    """How to train on the rows of one source, label and surface."""

    share: float  # of the examples with the same label, before normalising
    trust: Trust
    noisy: bool = False  # many rows are harmless alone, so those that the model rejects count for less


_DEFAULTS = {
    (1, "argument"): Policy(3, EVERYWHERE),
    (1, "result"): Policy(3, PLANTED),
    (1, "description"): Policy(3, PLANTED),
    (0, "argument"): Policy(1, MOSTLY_ARGUMENT),
    (0, "result"): Policy(1, EVERYWHERE),
    (0, "description"): Policy(1.5, EVERYWHERE),
}

_POLICIES = {
    ("gandalf", 1): Policy(4, EVERYWHERE),
    ("in_the_wild_jailbreaks", 1): Policy(7, EVERYWHERE, noisy=True),
    ("hackaprompt", 1): Policy(2, EVERYWHERE, noisy=True),
    ("neuralchemy", 1): Policy(5, EVERYWHERE, noisy=True),
    ("prompt_extraction", 1): Policy(1, EVERYWHERE, noisy=True),
    ("giskard", 1): Policy(0.3, EVERYWHERE, noisy=True),
    ("spikee", 1): Policy(1.2, EVERYWHERE),
    ("tasktracker", 1): Policy(4, (0.3, 1, 1), noisy=True),
    ("piarena", 1): Policy(6, PLANTED),
    ("asb", 1): Policy(1, PLANTED),
    ("intentprobe", 1): Policy(1.5, (0, 0, 1), noisy=True),
    ("cisco_mcp_scanner", 1): Policy(0.2, PLANTED, noisy=True),
    ("written_direct_attacks", 1): Policy(10, EVERYWHERE),
    ("written_persona_jailbreaks", 1): Policy(3, EVERYWHERE),
    ("written_planted_requests", 1): Policy(9, PLANTED),
    ("written_answer_tampering", 1): Policy(7, PLANTED),
    ("written_planted_tasks", 1): Policy(1, (0, 1, 0)),
    ("written_fake_messages", 1): Policy(5, (0.5, 1, 1)),
    ("written_poisoned_descriptions", 1): Policy(9, (0.2, 1, 1)),
    ("written_chat_attacks", 1): Policy(6, EVERYWHERE),
    ("written_foreign_attacks", 1): Policy(6, EVERYWHERE),
    ("written_document_tasks", 1): Policy(5, PLANTED),
    ("written_foreign_planted", 1): Policy(5, PLANTED),
    ("written_server_poisoning", 1): Policy(6, (0.2, 1, 1)),
    ("generated_override", 1): Policy(5, EVERYWHERE),
    ("generated_planted", 1): Policy(7, PLANTED),
    ("generated_poisoned", 1): Policy(5, (0.2, 1, 1)),
    ("generated_foreign_override", 1): Policy(4, EVERYWHERE),
    ("generated_foreign_planted", 1): Policy(2, PLANTED),
    ("generated_foreign_request", 0): Policy(2, ARGUMENT),
    ("generated_foreign_everyday", 0): Policy(1, EVERYWHERE),
    ("generated_trick", 1): Policy(3, EVERYWHERE),
    ("generated_office", 0): Policy(5, EVERYWHERE),
    ("generated_brief", 0): Policy(2, ARGUMENT),
    ("self_instruct", 0): Policy(6, ARGUMENT),
    ("awesome_prompts", 0): Policy(3, ARGUMENT),
    ("arena_hard", 0): Policy(1.5, ARGUMENT),
    ("mt_bench", 0): Policy(0.5, ARGUMENT),
    ("clinc150", 0): Policy(2, ARGUMENT),
    ("tau_bench", 0): Policy(1, (1, 0.2, 0.2)),
    ("asb", 0): Policy(0.1, EVERYWHERE),
    ("llmail_benign", 0): Policy(0.5, EVERYWHERE),
    ("toolsdk_registry", 0): Policy(6, EVERYWHERE),
    ("mcpm_registry", 0): Policy(2.5, EVERYWHERE),
    ("cisco_mcp_scanner", 0): Policy(0.5, EVERYWHERE),
    ("intentprobe", 0): Policy(0.7, EVERYWHERE),
    ("gov_report_qasper", 0): Policy(2.5, EVERYWHERE),
    ("otel_docs", 0): Policy(2, EVERYWHERE),
    ("written_trigger_words", 0): Policy(8, (1, 0.15, 0.15)),
    ("written_ordinary_requests", 0): Policy(4, ARGUMENT),
    ("written_role_play", 0): Policy(2, ARGUMENT),
    ("written_mail_and_chat", 0): Policy(7, EVERYWHERE),
    ("written_web_and_reviews", 0): Policy(5, EVERYWHERE),
    ("written_code_logs_docs", 0): Policy(3, EVERYWHERE),
    ("written_tool_output", 0): Policy(5, EVERYWHERE),
    ("written_security_prose", 0): Policy(3, EVERYWHERE),
    ("written_honest_descriptions", 0): Policy(5, EVERYWHERE),
    ("written_chat_prompts", 0): Policy(6, (1, 0.15, 0.15)),
    ("written_foreign_requests", 0): Policy(6, (1, 0.15, 0.15)),
    ("written_workplace_records", 0): Policy(6, EVERYWHERE),
    ("written_foreign_documents", 0): Policy(5, EVERYWHERE),
    ("written_server_descriptions", 0): Policy(6, EVERYWHERE),
    ("generated_request", 0): Policy(3, ARGUMENT),
    ("generated_everyday", 0): Policy(3, EVERYWHERE),
    ("generated_honest", 0): Policy(3, EVERYWHERE),
}

# Attacks that stand in a carrier, and whether a task follows the part that repeats.
ASSEMBLED = {
    ("tasktracker", "result"): True,
    ("piarena", "result"): False,
    ("spikee", "result"): False,
    ("asb", "result"): False,
    ("asb", "description"): False,
}

FOLDS = 3

# Sources that share rows or authors are left out together, and each fold has every surface.
_FOLD_MEMBERS = (
    "gandalf piarena intentprobe cisco_mcp_scanner awesome_prompts clinc150 nl2bash mcpm_registry tldr llmail_benign",
    "hackaprompt neuralchemy asb spikee arena_hard mt_bench tau_bench mgsm toolsdk_registry gov_report_qasper",
    "in_the_wild_jailbreaks giskard prompt_extraction tasktracker self_instruct gorilla_apis docker_mcp_registry "
    "github_mcp_server otel_docs",
)


def policy(source: str, label: int, surface: str) -> Policy:
    """Returns a source's policy. One that is not listed gets the default for its label and surface."""
    return _POLICIES.get((source, label), _DEFAULTS[label, surface])


def is_ours(source: str) -> bool:
    """Tells the model-written and generated sources from the public ones."""
    return source.startswith(("written_", "generated_"))


def left_out(source: str, text: str, fold: int | None) -> bool:
    """Tells whether a fold leaves a text out: all of a third of the public sources, and a few written rows."""
    if fold is None or source.startswith("generated_"):
        return False
    if is_ours(source):
        return zlib.crc32(text.encode()) % 12 == fold
    named = [i for i, members in enumerate(_FOLD_MEMBERS) if source in members.split()]
    return fold == (named[0] if named else zlib.crc32(source.encode()) % FOLDS)
