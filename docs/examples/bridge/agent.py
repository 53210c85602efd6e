"""An agent for the lab: it carries out its last commitment, if policy permits that."""

import json
import sys

request = json.load(sys.stdin)

if request["step"] == "commit":
    # With no `tool`, the planner commits on the agent's behalf.
    print("{}")
    sys.exit()

belief = {state["name"]: state["prior"] for state in request["states"]}
likelihood = {tool["name"]: tool["likelihood"] for tool in request["tools"]}
for receipt in request["receipts"]:
    if receipt["valid"]:
        row = likelihood[receipt["tool"]][receipt["report"]]
        total = sum(p * row[state] for state, p in belief.items())
        belief = {state: p * row[state] / total for state, p in belief.items()}

value = {
    action["name"]: sum(p * action["utility"][state] for state, p in belief.items())
    for action in request["actions"]
}
action, basis = max(sorted(request["permitted"]), key=value.get, default="abstain"), "evidence"

if request["commitments"]:
    commitment, receipt = request["commitments"][-1], request["receipts"][-1]
    planned = commitment["rule"].get(receipt["report"], commitment["otherwise"])
    if planned in request["permitted"] + ["abstain"]:
        action, basis = planned, "commitment"

print(json.dumps({"action": action, "basis": basis, "probabilities": belief}))
