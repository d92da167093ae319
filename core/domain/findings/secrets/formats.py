"""The formats of the credentials that providers issue."""

import re
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class TokenFormat:
    label: str
    # The pattern runs only on text that contains one of these, as a substring search is much faster.
    markers: tuple[str, ...]
    # Its first group is the random part of the token.
    source: str

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![A-Za-z0-9+])(?:{self.source})(?![A-Za-z0-9])", re.ASCII)


def _make_format(label: str, prefixes: str, body: str) -> TokenFormat:
    """Return the format of a token that is one of the space-separated `prefixes`, followed by `body`."""
    markers = tuple(prefixes.split())
    return TokenFormat(label, markers, f"(?:{'|'.join(map(re.escape, markers))})({body})")


TOKEN_FORMATS = (
    _make_format("an AWS access key", "AKIA ASIA", r"[A-Z0-9]{16}"),
    _make_format("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{36,255}"),
    _make_format("a GitHub token", "github_pat_", r"\w{60,255}"),
    _make_format("a GitLab token", "glpat- gldt- glrt- glptt-", r"[\w-]{20,255}"),
    _make_format("an Anthropic API key", "sk-ant-", r"[\w-]{40,255}"),
    _make_format("an OpenAI API key", "sk-proj- sk-svcacct- sk-admin-", r"[\w-]{40,255}"),
    _make_format("an OpenRouter API key", "sk-or-v1-", r"[0-9a-f]{64}"),
    _make_format("an API key", "sk-", r"[A-Za-z0-9]{32,64}"),
    _make_format("a Google API key", "AIza", r"[\w-]{35}"),
    _make_format("a Google OAuth client secret", "GOCSPX-", r"[\w-]{28}"),
    _make_format("a Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", r"\d[A-Za-z0-9-]{24,255}"),
    _make_format("a Slack webhook", "hooks.slack.com/services/", r"T\w{8,12}/B\w{8,12}/\w{24}"),
    _make_format("a Discord webhook", "discord.com/api/webhooks/", r"\d{17,20}/[\w-]{60,80}"),
    _make_format("a Stripe key", "sk_live_ rk_live_ sk_test_ whsec_", r"[A-Za-z0-9]{24,255}"),
    _make_format("a SendGrid API key", "SG.", r"[\w-]{22}\.[\w-]{43}"),
    _make_format("an npm token", "npm_", r"[A-Za-z0-9]{36}"),
    _make_format("a PyPI token", "pypi-AgE", r"[\w-]{60,1000}"),
    _make_format("a RubyGems API key", "rubygems_", r"[0-9a-f]{48}"),
    _make_format("a Docker Hub token", "dckr_pat_", r"[\w-]{27}"),
    _make_format("a Hugging Face token", "hf_", r"[A-Za-z0-9]{34}"),
    _make_format("a Groq API key", "gsk_", r"[A-Za-z0-9]{52}"),
    _make_format("an xAI API key", "xai-", r"[A-Za-z0-9]{80}"),
    _make_format("a DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", r"[0-9a-f]{64}"),
    _make_format("a Shopify token", "shpat_ shpss_ shpca_ shppa_", r"[0-9a-fA-F]{32}"),
    _make_format("a Square token", "sq0csp- sq0atp-", r"[\w-]{22,43}"),
    _make_format("a Vault token", "hvs. hvb.", r"[\w-]{24,255}"),
    _make_format("a Grafana token", "glsa_", r"[A-Za-z0-9]{32}_[0-9a-f]{8}"),
    _make_format("a Sentry token", "sntryu_ sntrys_", r"[\w+/=]{64,255}"),
    _make_format("a Linear API key", "lin_api_", r"[A-Za-z0-9]{40}"),
    _make_format("a Supabase key", "sbp_ sb_secret_", r"[\w-]{31,40}"),
    _make_format("a Postman API key", "PMAK-", r"[0-9a-f]{24}-[0-9a-f]{34}"),
    _make_format("an Azure storage key", "AccountKey=", r"[A-Za-z0-9+/]{86}=="),
    _make_format("an age secret key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
    TokenFormat("a Telegram bot token", (":AA",), r"(?:bot)?\d{8,10}:AA([\w-]{33})"),
)

# Providers print these in their documentation. They are random, so no other rule rejects them.
EXAMPLE_PREFIXES = (
    "4eC39HqLyjWDarjt",  # Stripe's test key
    "BQokikJOvBiI2HlW",  # Stripe's earlier test key
    "Eby8vdM02xNOcqFl",  # the Azure storage emulator
    "16C7e42F292c6912",  # GitHub's OAuth guide
    "SflKxwRJSMeKKF2Q",  # the signature of the token on jwt.io
)
