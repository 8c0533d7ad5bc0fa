import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ControlPlane, Karpenter, planCluster, VpcCni } from '../../lib';
import { build, newStack, SPEC, synth } from '../constructs/support';
import { runExample } from '../support/run-example';

const EXAMPLES = readdirSync(join(__dirname, '../../examples')).filter((name) => name !== 'calculator');
const ACCOUNT = '111122223333';
const group = (more: object) => ({ instanceTypes: ['m5.large'], maxNodes: 4, ...more });

/** An isolated IPv4 cluster with names so long that every generated one is cut. */
function isolated() {
  const name = 'g'.repeat(30);
  return build({
    name: 'c'.repeat(60),
    cni: { podSecurityGroups: true },
    nodeGroups: { ...SPEC.nodeGroups, [name]: group({ kind: 'self-managed', warmPool: { size: 2 } }) },
    vpc: { natGateways: 'none' },
    autoscaler: { image: `${ACCOUNT}.dkr.ecr.us-east-1.amazonaws.com/autoscaler:v1` },
    controlPlane: { publicAccess: false, admins: { platform: `arn:aws:iam::${ACCOUNT}:role/platform` } },
    nodeOptions: {
      system: { policyArns: { own: `arn:aws:iam::${ACCOUNT}:policy/own` } },
      [name]: { roleArn: `arn:aws:iam::${ACCOUNT}:role/node` },
    },
  }).tf.json;
}

function ipv6() {
  return build({
    cni: { ipMode: 'ipv6' },
    nodeGroups: { ...SPEC.nodeGroups, pool: group({ kind: 'karpenter' }) },
    vpc: { natGateways: 'single' },
    controlPlane: { kmsKeyArn: `arn:aws:kms:us-east-1:${ACCOUNT}:key/k` },
  }).tf.json;
}

/** The policies that none of the others has. */
function policies() {
  return build({
    nodeGroups: {
      ...SPEC.nodeGroups,
      pool: group({ kind: 'karpenter' }),
      spot: group({ kind: 'self-managed', capacityType: 'spot' }),
    },
    nodeOptions: { pool: { volume: { kmsKeyArn: `arn:aws:kms:us-east-1:${ACCOUNT}:key/k` } } },
    addons: { 'external-dns': { hostedZoneIds: ['Z1'] } },
  }).tf.json;
}

/** Someone else's cluster, with its own aws-node and its own Karpenter. */
function foreign() {
  const stack = newStack();
  const subnets = ['node', 'pod'].flatMap((role, block) =>
    SPEC.zones.map((zone, slot) => ({
      zone,
      role,
      id: `subnet-${block}${slot}`,
      cidr: `10.${block}.${slot * 16}.0/20`,
    })),
  );
  const nodeGroups = { pool: group({ kind: 'karpenter' }) };
  const plan = planCluster({ ...SPEC, cni: { customNetworking: true }, network: { subnets }, nodeGroups } as any);
  const cluster = ControlPlane.fromExisting(stack, 'Cluster', { plan });
  new VpcCni(stack, 'Cni', { plan, cluster, mode: 'self-managed' });
  new Karpenter(stack, 'Karpenter', { plan, cluster, existingController: { roleName: 'karpenter' } });
  return synth(stack).json;
}

/** Each example, and between them the resources that no example has. */
export const STACKS: Record<string, () => any> = {
  ...Object.fromEntries(EXAMPLES.map((name) => [name, () => JSON.parse(runExample(name).text)])),
  isolated,
  ipv6,
  policies,
  foreign,
};
