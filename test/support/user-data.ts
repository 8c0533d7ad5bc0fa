import type { NodeGroupPlan } from '../../lib/plan/cluster-plan';
import type { NodeOs } from '../../lib/plan/spec/cluster-spec';
import type { Bootstrap } from '../../lib/render/user-data/bootstrap';
import { planGroup } from './specs';

export const CLUSTER = {
  name: 'prod',
  endpoint: 'https://0123ABCD.gr7.us-east-1.eks.amazonaws.com',
  certificateAuthority: Buffer.from('-----BEGIN CERTIFICATE-----\n').toString('base64'),
  serviceCidr: '172.20.0.0/16',
};

export const WARM_POOL: NonNullable<NodeGroupPlan['warmPool']> = { size: 1, state: 'stopped', prePullImages: [] };

const plan = planGroup('m5.large', {});

/** A node of 110 pods in us-east-1, with two labels and two taints. */
export function bootstrapOf(
  os: NodeOs,
  userData: readonly string[] = [],
  more: Partial<NodeGroupPlan> = {},
): Bootstrap {
  const planned = Object.values(plan.nodeGroups)[0]!;
  const taints = [
    { key: 'example.com/batch', value: 'yes', effect: 'NoSchedule' },
    { key: 'example.com/batch', effect: 'NoExecute' },
  ] as const;
  const labels = { 'example.com/team': 'data', empty: '' };
  return {
    plan,
    group: { ...planned, name: 'a', os, taints, ...more },
    placement: { ...planned.placements[0]!, maxPods: 110, kubeReservedMemoryMiB: 1465, labels },
    cluster: CLUSTER,
    dnsAddress: '172.20.0.10',
    autoScalingGroupName: 'prod-a',
    userData,
  };
}

export const HOSTILE = `"double" 'single' \\back\\n \`tick\` \${HOME} $\${x} %{ if } $(touch pwned) $1\nnext line`;

/** The decoded parts of a MIME document. */
export function mimeParts(text: string) {
  const boundary = /^Content-Type: multipart\/mixed; boundary="(.+)"$/m.exec(text)![1];
  const pieces = text.split(`\n--${boundary}`);
  expect(pieces.at(-1)).toBe('--\n');
  return pieces.slice(1, -1).map((piece) => {
    const end = piece.indexOf('\n\n');
    const [head, body] = [piece.slice(0, end), piece.slice(end + 2)];
    const encoded = head.includes('Content-Transfer-Encoding: base64');
    return { type: /Content-Type: (.+)/.exec(head)![1], body: encoded ? Buffer.from(body, 'base64').toString() : body };
  });
}
