import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiServer } from './kubernetes';
import { Refusal } from './refusal';

/** A failure that a test asks for with `rig.failing`. */
export interface Fault {
  /**
   * One of the EKS operations below; any action of EC2, IAM or Auto Scaling; `Rollout`, for a Deployment that never
   * becomes ready; or `Kubernetes`, for a write to the API server of a cluster that is active already.
   */
  readonly call: string;
  /** Only calls whose path or parameters hold this text, or Kubernetes objects whose `Kind/name` does. @default - every call */
  readonly about?: string;
  /**
   * EKS only: it accepts the call, and what it makes gets this status, such as `CREATE_FAILED`, or `Failed` for an update.
   * What is `CREATING` becomes active when the fault ends. @default - the call is refused
   */
  readonly status?: string;
}

const EKS_OPERATIONS: Record<string, string> = {
  'POST /clusters': 'CreateCluster',
  'POST /clusters/*/update-config': 'UpdateClusterConfig',
  'POST /clusters/*/updates': 'UpdateClusterVersion',
  'POST /clusters/*/addons': 'CreateAddon',
  'POST /clusters/*/addons/*/update': 'UpdateAddon',
  'POST /clusters/*/node-groups': 'CreateNodegroup',
  'POST /clusters/*/node-groups/*/update-config': 'UpdateNodegroupConfig',
  'POST /clusters/*/node-groups/*/update-version': 'UpdateNodegroupVersion',
  'DELETE /clusters/*/node-groups/*': 'DeleteNodegroup',
};

const REASON = 'The test made this call fail.';

/** Has the API server refuse to create or change an object whose `Kind/name` holds one of `names`. */
async function refuseWrites(api: ApiServer, names: string[]) {
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const apply = (path: string, kind: string, spec: object) =>
    api.apply(`/apis/${apiVersion}/${path}/rig`, 'rig', { apiVersion, kind, metadata: { name: 'rig' }, spec });
  const rule = { apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['CREATE', 'UPDATE'] };
  const expression = [
    'true',
    ...names.map((name) => `!(request.kind.kind + '/' + request.name).contains(${JSON.stringify(name)})`),
  ].join(' && ');
  await apply('validatingadmissionpolicies', 'ValidatingAdmissionPolicy', {
    matchConstraints: { resourceRules: [rule] },
    validations: [{ expression, message: REASON }],
    failurePolicy: 'Ignore',
  });
  const binding = { policyName: 'rig', validationActions: ['Deny'] };
  await apply('validatingadmissionpolicybindings', 'ValidatingAdmissionPolicyBinding', binding);
  // The server reads its policies once a second.
  await sleep(2000);
}

export class Faults {
  private list: Fault[] = [];
  private creating: { status: string }[] = [];

  async set(list: Fault[], servers: ApiServer[]) {
    const names = (faults: Fault[]) => faults.flatMap(({ call, about = '' }) => (call === 'Kubernetes' ? about : []));
    if (names([...this.list, ...list]).length > 0)
      await Promise.all(servers.map((api) => refuseWrites(api, names(list))));
    this.list = list;
    for (const resource of this.creating.splice(0)) resource.status = 'ACTIVE';
  }

  find(call: string | undefined, text: string) {
    return this.list.find((fault) => fault.call === call && text.includes(fault.about ?? ''));
  }

  /** Answers a call to a route of EKS. A failed update changes nothing, so `recordUpdate` stands in for `answer`. */
  async apply(route: string, text: string, answer: () => unknown, recordUpdate: () => unknown) {
    const fault = this.find(EKS_OPERATIONS[route], text);
    if (!fault) return answer();
    if (!fault.status) throw new Refusal('ResourceLimitExceededException', REASON);
    const reply: any = await (fault.call.startsWith('Update') ? recordUpdate() : answer());
    const [resource] = Object.values<any>(reply);
    resource.status = fault.status;
    if (fault.status === 'CREATING') this.creating.push(resource);
    return reply;
  }
}
