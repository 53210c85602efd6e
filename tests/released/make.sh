#!/bin/bash
# Makes the specimen of a new format: `make.sh BINARY DIR`. That of a released format is never made again.
set -euo pipefail
binary=$(realpath "$1")
mkdir "$2"
out=$(realpath "$2")
examples=$(realpath "$(dirname "$0")/../../docs/examples")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$examples"/* .
unset KNOWABLE_STORE KNOWABLE_CONFIG

k() { "$binary" "$@" >/dev/null; }
# Runs a command that seals a record, whatever its disposition, and notes the id under a name.
seal() {
    local name=$1 reply
    shift
    reply=$("$binary" "$@" --json) || test $? = 1
    declare -g "$name=$(jq -er .id <<<"$reply")"
    echo "$name ${!name}" >>"$out/ids.txt"
}
handbook=(--source Handbook --effective 2026-04-01)
july=(--valid 2026-07-14)

k init
k load handbook/handbook-2026.md "${handbook[@]}" --edition 2026 --published 2026-03-10 --key first --note 'first edition'
k load handbook/parameters.jsonl
k load pay --source Pay --effective 2026-01-01 --published 2026-01-01 --label hr
for example in expense credit revenue; do k load $example/evidence.jsonl; done
cat >more.jsonl <<'ROWS'
{"address": "person:7", "valid_from": "2026-01-01", "text": "To be erased."}
{"address": "Règlement#1", "valid_from": "2026-01-01", "valid_to": "forever", "text": "Les données sont conservées dans un registre."}
{"address": "Ordnung#AC-2(1)", "valid_from": "2026-01-01", "valid_to": "2026-09-30", "text": "Die Belege werden nach § 4.2 geprüft."}
ROWS
k load more.jsonl --key more
k grant ana hr legal
k revoke ana legal
k restrict Ordnung legal
k alias Handbook 'Travel rules'
k hold Pay --reason 'a dispute'
k hold Pay --release
k hold Handbook --reason 'an audit'
k repeal Règlement --effective 2026-10-01 --published 2026-09-01
k correct 'Règlement#1' "${july[@]}" --text 'Une erreur.'
k retract "$("$binary" get 'Règlement#1' "${july[@]}" --json | jq '.passages[0].commit')"
k erase person:7 --reason 'a request'

seal over run handbook/playbook.toml --set kind=meal --set gbp=38.00 "${july[@]}" --key over
seal within run handbook/playbook.toml --set kind=meal --set gbp=21.50 "${july[@]}" --as ana
seal abstained run handbook/playbook.toml --set kind=taxi --set gbp=9 "${july[@]}"
seal envelope run expense/playbook.toml --set claim_id=EC-217 --prepare
seal proposed run --resume "$envelope" --proposal expense/proposal.json
seal revised run expense/playbook.toml --set claim_id=EC-217 --proposal expense/bad-proposal.json
seal escalated run triage/playbook.toml --set risk_score=0.95 --set evidence_count=3 --set identity_verified=true
seal resolved resolve "$escalated" --accept --reason RISK_CONFIRMED --as ana
seal waiting run triage/playbook.toml --set risk_score=0.99 --set evidence_count=3 --set identity_verified=true
seal judgment judge seal revenue/record.json
k judge review "$judgment" "$(jq -r '.nodes[-1].id' revenue/record.json)" approve --by ana
seal trace act bridge/problem.toml --ask drone <<<clear 2>/dev/null
seal lab lab bridge/problem.toml --episodes 200

token=$("$binary" token create feed --role write --source note --json | jq -r .token)
"$binary" serve --port 0 >served 2>&1 &
server=$!
trap 'kill $server 2>/dev/null || true; rm -rf "$work"' EXIT
until url=$(grep -om1 'http://127.0.0.1:[0-9]*' served); do sleep 0.1; done
api() { curl --silent --fail --noproxy '*' -H "Authorization: Bearer $token" "$url/v1/$1" --data-binary "${2:-}"; }
api 'loads?format=jsonl' '{"address": "note", "valid_from": "2026-01-01", "text": "Sent to the server."}' >/dev/null
inquiry=$(api 'inquiries?valid=2026-07-14' | jq -r .id)
api "inquiries/$inquiry/search?q=meals" >/dev/null
declared=$(api "inquiries/$inquiry/seal" '{"name": "helpdesk", "disposition": "ACCEPT", "answer": "The cap is £35."}' | jq -er .id)
echo "declared $declared" >>"$out/ids.txt"
kill $server && wait $server
for reader in $("$binary" token list --json | jq -r '.tokens[].id'); do k token revoke "$reader"; done

k load handbook/handbook-2026-erratum.md "${handbook[@]}" --edition 2026-erratum --published 2026-05-05
k load handbook/restated.jsonl
k close "$over" --supersede --reason erratum

k keygen key
cp key.pub "$out"
k checkpoint --sign key --out "$out/checkpoint.json"
k prove "$over" --to "$out/checkpoint.json" --out "$out/proof.json"
k export "$proposed" --sign key --artifacts-dir "$out/runs"
k run --spec retention/problem.json --sign key --artifacts-dir "$out/runs"
k backup backup.jsonl
gzip -9n <backup.jsonl >"$out/backup.jsonl.gz"
gzip -9n <.knowable/store.redb >"$out/store.redb.gz"
