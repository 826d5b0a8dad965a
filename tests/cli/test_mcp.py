"""`reprobot mcp`, through the SDK's own client."""

import anyio
from mcp import Client, StdioServerParameters

from tests.cli.commands import COMMAND, environment
from tests.commits.repositories import ERROR, FIX, SCRIPT
from tests.package_index import PYTHON

WITHOUT_A_SCRIPT = f"Adding up fails with tally==1.1:\n\n```\n{ERROR}\n```"


def test_an_agent_supplies_the_script_that_a_post_lacks_and_tests_its_own_fix(unfixed, settings_variables):
    variables = settings_variables | {"REPROBOT_INDEX_URL": unfixed.index.url, "REPROBOT_PYTHONS": PYTHON}
    arguments = [*COMMAND[1:], "mcp", "--repository", str(unfixed.folder)]
    told = []

    async def note(progress, _total, message):
        told.append((progress, message))

    async def converse():
        async with Client(StdioServerParameters(command=COMMAND[0], args=arguments, env=environment(variables))) as mcp:

            async def call(name, **given):
                told.clear()
                result = await mcp.call_tool(name, given, progress_callback=note)
                return result.content[0].text if result.is_error else result.structured_content

            assert len((await mcp.list_tools()).tools) == 4
            assert (await call("triage_report", text=WITHOUT_A_SCRIPT))["verdict"] == "needs_info"

            answer = await call("triage_report", text=WITHOUT_A_SCRIPT, script=SCRIPT)
            assert (answer["verdict"], answer["own_run"]["error"]) == ("reproduced", ERROR)
            assert answer["boundaries"][0]["commit"]["subject"] == "Refuse to add up"
            assert "Runs so far" in told[0][1]
            assert told == sorted(set(told))

            compared = await call("run_across_versions", script=SCRIPT, versions={"tally": ["1.0", "1.1"]})
            seen = {run["packages"]["tally"]: run["error"] or run["output"] for run in compared["runs"]}
            assert seen == {"1.0": "3\n", "1.1": ERROR}

            [tried] = (await call("test_patch", text=WITHOUT_A_SCRIPT, script=SCRIPT, patch=FIX))["candidates"]
            assert (tried["outcome"], tried["base"]["outcome"]) == ("passed", "same_failure")

            query = "RuntimeError: mat1 and mat2 shapes cannot be multiplied (7x913 and 411x3)"
            assert (await call("search_known_issues", query=query))["result"][0]["matches_the_error"]

            assert "The report is empty" in await call("triage_report")

    anyio.run(converse)
