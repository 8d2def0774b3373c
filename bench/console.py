"""How fast each page of the console is: python -m bench.console [--groups N]"""

import time

import httpx

from bench.measure import percentile, report
from bench.runtime_rig import TOKEN, copy_of, home_options, learned_home, serving
from insight_cli.demo_scenes import stage_scenes
from insight_core.base.settings import Settings
from insight_core.db.chats import all_groups
from insight_core.workspace import Workspace

GROUPS_WITH_SCENES = 1024  # each takes a tenth of a second
PAGES = [
    "/",
    "/console/groups/500000",
    "/console/groups/500000/settings",
    "/console/decisions",
    "/console/decisions/1",
    "/console/experiment",
    "/console/memories",
    "/console/memories?q=猫",
    "/console/playground",
]
REQUESTS = [
    *(("GET", path, None) for path in PAGES),
    ("POST", "/console/playground", {"group": "500000", "text": "终于成功了"}),
]

if __name__ == "__main__":
    chosen = home_options(__doc__).parse_args()
    with learned_home(chosen.groups, chosen.homes) as learned, copy_of(learned) as home:
        with Workspace.open(home, Settings()) as workspace:
            with workspace.store.read() as connection:
                chats = all_groups(connection)
            stage_scenes(workspace, chats[:GROUPS_WITH_SCENES])
        with (
            serving(home) as server,
            httpx.Client(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False) as http,
        ):
            for method, path, form in REQUESTS:
                seconds = []
                for _ in range(20):
                    started = time.perf_counter()
                    http.request(
                        method, f"http://127.0.0.1:{server.port}{path}", data=form
                    ).raise_for_status()
                    seconds.append(time.perf_counter() - started)
                report(
                    f"{method} {path}",
                    f"median {1000 * percentile(seconds, 0.5):.0f} ms, slowest {1000 * max(seconds):.0f} ms",
                )
