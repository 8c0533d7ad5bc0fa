import { auditSnapshot, checkSnapshot } from '../../../lib/audit';
import { readWorkloads } from '../../../lib/audit/kubernetes/workloads';
import { workloadOf } from '../../../lib/cli/audit/live/kubernetes';
import { errors, Live } from '../fixtures';

const pod = (kind: string, name: string, container: object = {}) => ({
  metadata: { ownerReferences: [{ kind, name }] },
  spec: { containers: [container] },
});

/** Audits the cluster as if these pods ran in it. */
function audit({ snapshot }: Live, pods: object[], settings: object[] = []) {
  const running = pods.flatMap((each) => workloadOf(each) ?? []);
  const { awsNode, ...found } = readWorkloads([
    ...running,
    ...settings.map((object) => ({ object, source: 'settings' })),
  ]);
  const workloads = { ...found, awsNodeRuns: awsNode !== undefined };
  return auditSnapshot(checkSnapshot(JSON.parse(JSON.stringify({ ...snapshot, workloads }))));
}

const AWS_NODE = pod('DaemonSet', 'aws-node');
// 100 m5.large hold 3,000 IPs under the VPC CNI, and the /22 has 1,019.
const crowded = () => new Live(22, { minNodes: 0, maxNodes: 100 });

test("Cluster Autoscaler's cap is read from its pod", () => {
  const command = ['./cluster-autoscaler', '--max-nodes-total=20'];
  const autoscaler = pod('ReplicaSet', 'ca-5d', { image: 'example/cluster-autoscaler:v1', command });
  expect(audit(crowded(), [AWS_NODE]).verdict).toBe('does-not-fit');
  expect(audit(crowded(), [AWS_NODE, autoscaler]).verdict).toBe('fits');
});

test('under Cilium as an overlay a node takes one IP, and its max-pods is no error', () => {
  const live = crowded().node('m5.large', 110, [1], { addressed: 60 });
  const config = (ipam: string) => [{ kind: 'ConfigMap', metadata: { name: 'cilium-config' }, data: { ipam } }];
  const cilium = [pod('DaemonSet', 'cilium')];
  expect(errors(audit(live, cilium, config('cluster-pool')))).toEqual([]);
  expect(audit(live, cilium, config('eni')).verdict).toBe('not-checked');
});

test('a cluster with no aws-node and no CNI that we know is not checked', () => {
  const live = new Live(20);
  delete live.snapshot.cni;
  expect(audit(live, [pod('DaemonSet', 'some-cni')]).verdict).toBe('not-checked');
});
