import { Refusal } from './refusal';

/** A failure that a test asks for with `rig.failing`. */
export interface Fault {
  /**
   * One of the EKS operations below; `Rollout`, for a Deployment that never becomes ready; or any action of EC2, IAM or
   * Auto Scaling.
   */
  readonly call: string;
  /** Only calls whose path or parameters hold this text, or Deployments whose name does. @default - every call */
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

export class Faults {
  private list: Fault[] = [];
  private creating: { status: string }[] = [];

  set(list: Fault[]) {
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
