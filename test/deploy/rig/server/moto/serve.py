"""moto on a loopback port, with its gaps mended so that it answers as AWS documents."""

import json
import logging
import os
import sys
import threading
import traceback

os.environ.update(
    MOTO_IAM_LOAD_MANAGED_POLICIES="true",
    MOTO_EC2_LOAD_DEFAULT_AMIS="false",
    MOTO_EC2_ENABLE_INSTANCE_TYPE_VALIDATION="true",
)

import add_company_network  # noqa: F401
import add_placement_groups  # noqa: F401
import mend_autoscaling  # noqa: F401
import mend_ec2  # noqa: F401
import mend_interfaces  # noqa: F401
import refuse_duplicates  # noqa: F401
from moto.core import DEFAULT_ACCOUNT_ID
from moto.core.responses import BaseResponse
from moto.iam import models as iam
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from moto.sts.models import STSBackend
from moto.utilities.utils import get_partition
from patching import around
from werkzeug.serving import run_simple
from werkzeug.wrappers import Request, Response

# There is one account. Looking for others would load AWS's managed policies once for each partition.
iam.get_account_id_from = lambda access_key: DEFAULT_ACCOUNT_ID
iam.mark_account_as_visited = lambda *args, **kwargs: None

# This managed policy is newer than moto's list. IAM is not enforced here, so its predecessor's text stands in.
managed = json.loads(iam.aws_managed_policies_data)
managed["AmazonEBSCSIDriverPolicyV2"] = {**managed["AmazonEBSCSIDriverPolicy"], "Path": "/"}
iam.aws_managed_policies_data = json.dumps(managed)


@around(STSBackend)
def get_caller_identity(original, self, access_key_id, region):
    user = "planner" if access_key_id == "PLANNER0000000000000" else "deployer"
    arn = f"arn:{get_partition(region)}:iam::{self.account_id}:user/{user}"
    return user, arn, self.account_id


@around(iam.IAMBackend)
def remove_role_from_instance_profile(original, self, profile_name, role_name):
    if not self.get_instance_profile(profile_name).roles:
        raise iam.NotFoundException(f"The role with name {role_name} cannot be found.")
    return original(self, profile_name, role_name)


one_at_a_time = threading.RLock()
answered = {}
faults = []


def refusal(response, code, message):
    error = f"<Error><Code>{code}</Code><Message>{message.replace('&', '&amp;').replace('<', '&lt;')}</Message></Error>"
    if response.service_name == "ec2":
        return 400, {}, f"<Response><Errors>{error}</Errors></Response>"
    return 400, {}, f"<ErrorResponse>{error}</ErrorResponse>"


@around(BaseResponse)
def call_action(original, self):
    """moto's state is not safe from threads, and the provider would retry a 500 for many minutes."""
    with one_at_a_time:
        # On a busy machine the provider can lose an answer and ask again. A write must not then happen twice.
        invocation = self.headers.get("amz-sdk-invocation-id")
        if invocation in answered:
            return answered[invocation]
        for fault in faults:
            if fault["call"] == self._get_action() and fault.get("about", "") in str(self.querystring):
                return refusal(self, "LimitExceeded", "The test made this call fail.")
        try:
            answer = original(self)
            if invocation and answer[0] == 200 and not self._get_action().startswith(("Describe", "Get", "List")):
                answered[invocation] = answer
            return answer
        except Exception:
            return refusal(self, "MotoFault", traceback.format_exc(limit=-3))


moto = DomainDispatcherApplication(create_backend_app)


@Request.application
def application(request):
    if request.path != "/rig/faults":
        return moto
    faults[:] = json.loads(request.data)
    return Response()


logging.getLogger("werkzeug").setLevel(logging.ERROR)
run_simple("127.0.0.1", int(sys.argv[1]), application, threaded=True)
