"""Each request in the words of an IAM policy, and the faults that a test can ask of them."""

import json
import re
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree import ElementTree

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from werkzeug import Request, Response

from .engine import Json

# What Trino and the rig sign with, when they work for a statement.
ENGINE_KEY = "engine"
CALL_FAULTS = ("deny", "throttle", "refuse_item", "ignore_condition")


class Call(NamedTuple):
    key: str
    action: str
    resource: str


@dataclass
class CallFault:
    kind: str
    call: str
    skip: int = 0
    times: int = 1

    def strikes(self, call: Call) -> bool:
        if call.key == ENGINE_KEY or not self.times or not re.search(self.call, " ".join(call)):
            return False
        if self.skip:
            self.skip -= 1
            return False
        self.times -= 1
        return True


def calls_of(request: Request) -> list[Call]:
    """One, but for a deletion of many objects. None, for a request that is not signed."""
    signature = request.headers.get("Authorization", "")
    if not (signed := re.search(r"Credential=([^/]*)/[^/]*/[^/]*/(\w+)/", signature)):
        return []
    key, service = signed.groups()
    if service == "s3":
        return [Call(key, f"s3:{action}", resource) for action, resource in _s3(request)]
    if service == "sts":  # dbt asks whose account it is in, which needs no permission.
        return []
    operation = request.headers.get("X-Amz-Target", "").rpartition(".")[2]
    body = json.loads(request.get_data() or "{}")
    resource = _glue(operation, body) if service == "glue" else _athena(body)
    return [Call(key, f"{service}:{operation}", resource)]


def is_missigned(request: Request, call: Call) -> bool:
    """pipec signs its calls to Glue itself, so they are held against botocore's signature."""
    is_clients = call.action.startswith("glue:") and call.key != ENGINE_KEY
    # A test's own request gives no time, and only pretends to be signed.
    if not is_clients or "X-Amz-Date" not in request.headers:
        return False
    sent = request.headers["Authorization"]
    names = re.findall(r"SignedHeaders=([^,]*)", sent)[0].split(";")
    headers = {name: request.headers[name] for name in names}
    same = AWSRequest(request.method, request.url, headers, request.get_data())
    same.context["timestamp"] = request.headers["X-Amz-Date"]
    signer = SigV4Auth(Credentials(call.key, "rig"), "glue", "us-east-1")
    text = signer.string_to_sign(same, signer.canonical_request(same))
    return not sent.endswith(f"Signature={signer.signature(text, same)}")


def refusal(call: Call, kind: str) -> Response:
    is_denial = kind == "deny"
    if call.action.startswith("s3:"):
        code, status = ("AccessDenied", 403) if is_denial else ("SlowDown", 503)
        return Response(f"<Error><Code>{code}</Code><Message>No</Message></Error>", status)
    user = "arn:aws:sts::111122223333:assumed-role/etl/session"
    denial = f"User: {user} is not authorized to perform: {call.action} on {call.resource}"
    code, why = ("AccessDeniedException", denial) if is_denial else ("ThrottlingException", "Slow")
    return Response(json.dumps({"__type": code, "Message": why}), 400)


def refuse_item(body: Json) -> Json:
    """Takes the last partition out of a batch call's request, and gives its error."""
    is_update = "Entries" in body
    item = body["Entries" if is_update else "PartitionInputList"].pop()
    values = item["PartitionValueList" if is_update else "Values"]
    detail = {"ErrorCode": "InvalidInputException", "ErrorMessage": "Injected fault"}
    return {"PartitionValueList" if is_update else "PartitionValues": values, "ErrorDetail": detail}


def _athena(body: Json) -> str:
    if catalog := body.get("CatalogName"):
        return f"datacatalog/{catalog}"
    # A call about a query is checked against the query's workgroup, which it does not name.
    return f"workgroup/{body['WorkGroup']}" if "WorkGroup" in body else "workgroup/"


def _glue(operation: str, body: Json) -> str:
    named = body.get("TableInput") or body.get("DatabaseInput") or body
    name = body.get("TableName") or named.get("Name")
    if "Database" in operation:
        return f"database/{name}" if name else "catalog"
    database = body.get("DatabaseName")
    return f"table/{database}/{name}" if name else f"database/{database}"


def _s3(request: Request) -> list[tuple[str, str]]:
    bucket, _, key = request.path.lstrip("/").partition("/")
    if "delete" in request.args:
        keys = ElementTree.fromstring(request.get_data()).iterfind(".//{*}Key")
        return [("DeleteObject", f"{bucket}/{each.text}") for each in keys]
    if not key:
        listed = f"{bucket}?{request.args.get('prefix', '')}"
        return [("CreateBucket", bucket) if request.method == "PUT" else ("ListBucket", listed)]
    deletion = "AbortMultipartUpload" if "uploadId" in request.args else "DeleteObject"
    actions = {"GET": "GetObject", "HEAD": "GetObject", "DELETE": deletion}
    return [(actions.get(request.method, "PutObject"), f"{bucket}/{key}")]
