import errno
import json
import logging

import dagster as dg
import pytest

from insight_assets.definitions import build_definitions
from insight_assets.operations.health import health_checks, health_watch
from insight_core.admin.health.alerting import send_alerts, watching
from insight_core.admin.health.examining import examine_home
from insight_core.admin.health.heartbeats import RuntimeHeartbeat, beat
from insight_core.admin.health.problems import Problem, Report
from insight_core.admin.health.webhook import Undelivered, post, service_at
from insight_core.base import health_records as records
from insight_core.base.errors import SettingsError
from insight_core.base.settings import Settings, load_settings
from insight_core.base.settings.alerts import Rule
from tests.support.chat import exchanges, store, sweep
from tests.support.scripted_onebot import wait_until

STALE = Problem(Rule.SWEEP, "stale", "It is late.", "Sweep.")
STARTED, ENDED = ("started", "sweep:stale"), ("ended", "sweep:stale")


@pytest.fixture
def round_at(home, hook):
    """Nothing but the files carries over from one round to the next, as after a restart."""

    def run(now, *problems, unjudged=(), **alerts):
        settings = Settings(alerts={"webhook_url": hook.url, **alerts})
        send_alerts(home, settings, Report(list(problems), frozenset(unjudged)), now)
        return hook.events()

    return run


def test_a_trouble_is_told_once_when_it_starts_and_once_when_it_ends(round_at):
    assert round_at(0, STALE) == round_at(60) == round_at(120, STALE) == []
    assert round_at(240, STALE) == round_at(9000, STALE) == [STARTED]
    assert round_at(9060) == round_at(9120, STALE) == [STARTED]
    assert round_at(10_000, unjudged=[Rule.SWEEP]) == round_at(11_000, unjudged=[Rule.SWEEP]) == [STARTED]
    assert round_at(12_000) == [STARTED]
    assert round_at(12_120) == round_at(20_000) == [STARTED, ENDED]


@pytest.mark.parametrize("muted", ["sweep", "sweep:stale"])
def test_a_muted_trouble_is_not_sent(round_at, muted):
    full = Problem(Rule.DISK, "data", "It is full.", "Make room.")
    assert round_at(0, STALE, full, hold_seconds=0, mute=[muted]) == [("started", "disk:data")]


def test_alerts_wait_in_order_for_a_hook_that_is_down(round_at, hook, home, caplog):
    caplog.set_level(logging.DEBUG)
    settings, hook.status = Settings(alerts={"webhook_url": hook.url}), 503
    assert round_at(0, STALE, hold_seconds=0) == round_at(60, hold_seconds=0) == []
    (waiting,) = examine_home(home, settings).of(Rule.WEBHOOK)
    assert "2 waiting" in waiting.detail
    hook.status = 200
    assert round_at(120) == [STARTED, ENDED]
    assert examine_home(home, settings).of(Rule.WEBHOOK) == []
    assert "HTTP 503" in caplog.text
    assert "hook-secret" not in caplog.text + records.record_path(home, "alerts").read_text()


def test_with_no_room_for_a_new_file_an_alert_still_goes_out_once(round_at, monkeypatch):
    def no_room(*_arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    round_at(0)
    monkeypatch.setattr(records, "write_if_changed", no_room)
    assert round_at(60, STALE) == []
    assert round_at(180, STALE) == round_at(900, STALE) == [STARTED]


@pytest.mark.parametrize(
    ("hook_format", "body"),
    [
        ("json", {"text": "[小鉴] hi", "event": "test"}),
        ("text", "[小鉴] hi"),
        ("dingtalk", {"msgtype": "text", "text": {"content": "[小鉴] hi"}}),
        ("wecom", {"msgtype": "text", "text": {"content": "[小鉴] hi"}}),
        ("feishu", {"msg_type": "text", "content": {"text": "[小鉴] hi"}}),
        ("slack", {"text": "[小鉴] hi"}),
        ("discord", {"content": "[小鉴] hi"}),
    ],
)
def test_formats(hook, hook_format, body):
    settings = Settings(alerts={"webhook_url": hook.url, "format": hook_format, "name": "小鉴"})
    post(settings.alerts, "hi", {"event": "test"})
    assert hook.bodies == [body]


@pytest.mark.parametrize(
    ("hook_format", "answer"),
    [("dingtalk", b'{"errcode": 1}'), ("feishu", b'{"code": 1}'), ("wecom", b"<p>")],
)
def test_a_refusal_inside_http_200_is_no_delivery(hook, hook_format, answer):
    hook.answer = answer
    with pytest.raises(Undelivered):
        post(Settings(alerts={"webhook_url": hook.url, "format": hook_format}).alerts, "hi", {})


SERVICES = [
    ("/cgi-bin/webhook/send?key=k", "errcode", {"msgtype": "text", "text": {"content": "[小鉴] hi"}}),
    ("/robot/send?access_token=k", "errcode", {"msgtype": "text", "text": {"content": "[小鉴] hi"}}),
    ("/open-apis/bot/v2/hook/k", "code", {"msg_type": "text", "content": {"text": "[小鉴] hi"}}),
]


@pytest.mark.parametrize(("path", "field", "body"), SERVICES)
def test_the_address_chooses_the_format(hook, path, field, body):
    alerts = {"webhook_url": f"http://127.0.0.1:{hook.server_port}{path}", "name": "小鉴"}
    hook.answer = json.dumps({field: 0}).encode()
    post(Settings(alerts=alerts).alerts, "hi", {})
    assert hook.bodies == [body]
    hook.answer = json.dumps({field: 40008}).encode()
    for chosen in (None, "json"):
        with pytest.raises(Undelivered, match=f"{field} 40008"):
            post(Settings(alerts=alerts | {"format": chosen}).alerts, "hi", {})


@pytest.mark.parametrize(
    ("url", "service"),
    [
        ("https://discord.com/api/webhooks/1/k", "discord"),
        ("https://hooks.slack.com/services/T/B/k", "slack"),
        ("https://example.com/api/webhooks/1/k?next=/robot/send", None),
    ],
)
def test_other_addresses(url, service):
    assert service_at(url) == service


def test_a_refusal_through_a_relay_fails_the_test_message(hook, insight):
    hook.answer = b'{"errcode": 40008, "errmsg": "invalid message type"}'
    done = insight("alert", "--test", status=1, env={"INSIGHT_ALERTS__WEBHOOK_URL": hook.url})
    assert "errcode 40008; set alerts.format" in " ".join(done.stderr.split())
    hook.answer = b'{"code": 19002}'
    with pytest.raises(Undelivered, match="code 19002"):
        post(Settings(alerts={"webhook_url": hook.url}).alerts, "hi", {})


@pytest.mark.parametrize(
    ("hook_format", "answer"),
    [(None, b"ok"), (None, b""), (None, b"[]"), (None, b'{"code": 200}'), ("json", b'{"code": 20000}')],
)
def test_a_hook_of_ones_own_may_answer_as_it_likes(hook, hook_format, answer):
    hook.answer = answer
    post(Settings(alerts={"webhook_url": hook.url, "format": hook_format}).alerts, "hi", {})
    assert hook.bodies == [{"text": "[Group Insight] hi"}]


def test_a_bad_url_is_refused_without_being_shown(home):
    home.settings_file.write_text('[alerts]\nwebhook_url = "hook-secret"')
    with pytest.raises(SettingsError, match=r"alerts\.webhook_url: must be") as refusal:
        load_settings(home)
    assert "hook-secret" not in str(refusal.value)


def test_with_no_daemon_the_watchers_report_a_stale_sweep_once(home, hook, open_workspace):
    workspace, said = open_workspace(), exchanges(2)
    store(workspace, said, live=True)
    home.settings_file.write_text(
        f'[alerts]\nwebhook_url = "{hook.url}"\nevery_seconds = 0.1\nhold_seconds = 0'
    )
    with watching(home, load_settings(home)), watching(home, load_settings(home)):
        wait_until(hook.events)
        sweep(workspace)
        wait_until(lambda: ENDED in hook.events())
    assert hook.events() == [STARTED, ENDED]
    assert not any(each.text in str(hook.bodies) for each in said)


def test_dagster_hears_only_of_changes_and_reports_a_dead_runtime(home, hook, open_workspace):
    home.settings_file.write_text(f'[alerts]\nwebhook_url = "{hook.url}"\nhold_seconds = 0')
    open_workspace()
    definitions, cursors = build_definitions(home), [None]

    def tick():
        with dg.build_sensor_context(cursor=cursors[-1], resources=definitions.resources) as context:
            result = health_watch.evaluate_tick(context)
        cursors.append(result.cursor)
        assert not result.run_requests
        return {each.check_name: each.passed for each in result.asset_events}

    assert tick() == {rule: True for rule in Rule if rule is not Rule.CONNECTION}
    assert tick() == {}
    beat(home, RuntimeHeartbeat(at=0))
    assert tick() == {"runtime": False}
    assert tick() == {}
    assert hook.events() == [("started", "runtime")]

    job = dg.define_asset_job("by_hand", dg.AssetSelection.checks(health_checks))
    by_hand = (
        dg.Definitions.merge(definitions, dg.Definitions(jobs=[job]))
        .resolve_job_def(job.name)
        .execute_in_process()
    )
    assert [each.check_name for each in by_hand.get_asset_check_evaluations() if not each.passed] == [
        "runtime"
    ]
