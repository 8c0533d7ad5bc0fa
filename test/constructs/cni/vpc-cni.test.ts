import Ajv from 'ajv';
import { VpcCni, type VpcCniProps } from '../../../lib';
import { copiesTimeouts } from '../../../lib/constructs/cni/cni-addon';
import { planCluster, type ClusterSpec, type CniSpec } from '../../../lib/plan';
import { readReference, referenceTest } from '../../support/reference';
import { CLUSTER, newStack, SPEC, synth } from '../support';

const WINDOWS = {
  nodeGroups: { ...SPEC.nodeGroups, win: { instanceTypes: ['m5.large'], os: 'windows' as const, maxNodes: 4 } },
};

function cni(spec: Partial<ClusterSpec> = {}, props: Partial<VpcCniProps> = {}) {
  const stack = newStack();
  const plan = planCluster({ ...SPEC, ...spec });
  const subnetIds = Object.fromEntries(plan.subnets.map(({ key }) => [key, `id-${key}`]));
  new VpcCni(stack, 'Cni', { plan, cluster: CLUSTER, subnetIds, ...props });
  return synth(stack);
}
const valuesOf = (tf: ReturnType<typeof cni>) => JSON.parse(tf.one('aws_eks_addon').configuration_values);

describe('VpcCni', () => {
  referenceTest("every mode's values pass the add-on's schema", () => {
    const validate = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(readReference('vpc-cni-addon.schema.json')));
    const modes: CniSpec[] = [
      {},
      { ipMode: 'ipv6' },
      { perGroup: true },
      { ipMode: 'prefix', customNetworking: true, podSecurityGroups: true },
      { warmEniTarget: 1, maxEni: 2, cooldownSeconds: 10 },
    ];
    for (const spec of [
      ...modes.map((each) => ({ cni: each })),
      WINDOWS,
      { ...WINDOWS, cni: { ipMode: 'prefix' as const } },
    ]) {
      validate(valuesOf(cni(spec)));
      expect(validate.errors).toBeNull();
    }
    expect(validate({ env: { WARM_IP_TARGET: 2 } })).toBe(false);
  });

  test('writes the targets as strings, and as tags for the audit', () => {
    const tf = cni({ cni: { warmIpTarget: 2, minimumIpTarget: 10 } }, { values: { env: { AWS_VPC_ENI_MTU: '1500' } } });
    expect(valuesOf(tf).env).toMatchObject({ WARM_IP_TARGET: '2', MINIMUM_IP_TARGET: '10', AWS_VPC_ENI_MTU: '1500' });
    expect(tf.one('aws_eks_addon').tags).toMatchObject({ 'eks-headroom/WARM_IP_TARGET': '2' });
  });

  test('custom networking has an ENIConfig named after each zone, and pod security groups keep their probes', () => {
    expect(valuesOf(cni({ cni: { customNetworking: true, podSecurityGroups: true } }))).toMatchObject({
      env: { AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'true', ENI_CONFIG_LABEL_DEF: 'topology.kubernetes.io/zone' },
      init: { env: { DISABLE_TCP_EARLY_DEMUX: 'true' } },
      eniConfig: {
        create: true,
        region: 'us-east-1',
        subnets: { 'us-east-1a': { id: 'id-pod-us-east-1a' }, 'us-east-1b': { id: 'id-pod-us-east-1b' } },
      },
    });
  });

  test('switches on addresses for Windows only with a Windows group', () => {
    expect(valuesOf(cni(WINDOWS))).toMatchObject({ enableWindowsIpam: 'true', enableWindowsPrefixDelegation: 'false' });
    expect(valuesOf(cni())).not.toHaveProperty('enableWindowsIpam');
  });

  test("takes the newest version, or the spec's pin", () => {
    const tf = cni();
    expect(tf.target(tf.target(tf.one('aws_eks_addon').addon_version).input)).toMatchObject({
      addon_name: 'vpc-cni',
      most_recent: true,
    });
    const pinned = cni({ cni: { version: 'v1.22.1-eksbuild.1' } });
    expect(pinned.one('aws_eks_addon').addon_version).toBe('v1.22.1-eksbuild.1');
    expect(pinned.all('data.aws_eks_addon_version')).toEqual([]);
    expect(() => cni({ cni: { version: 'v1.22.1' } })).toThrow('needs its build too');
  });

  test('Terraform stops at exactly the versions that do not copy the timeouts', () => {
    const older = new RegExp(/regex\("(.+?)",/.exec(copiesTimeouts('v').condition)![1]!);
    const refused = ['v0.9.0', 'v1.9.3', 'v1.19.6', 'v1.20.12', 'v1.21.0', 'v1.21.1', 'v1.22.0'];
    const taken = ['v1.21.2', 'v1.21.10', 'v1.22.1', 'v1.22.10', 'v1.23.0', 'v1.100.0', 'v2.0.0'];
    expect([...refused, ...taken].filter((each) => older.test(`${each}-eksbuild.1`))).toEqual(refused);
  });

  test('adopting imports the add-on, and leaves its version, its role and aws-node alone', () => {
    const tf = cni({}, { mode: 'adopt-addon' });
    expect(tf.json.import).toEqual([{ to: tf.addresses('aws_eks_addon')[0], id: 'prod:vpc-cni' }]);
    const adopted = tf.one('aws_eks_addon');
    expect(adopted).not.toHaveProperty('addon_version');
    expect(adopted.preserve).toBe(true);
    expect(adopted.lifecycle.ignore_changes).toEqual(['service_account_role_arn', 'pod_identity_association']);
  });

  test.each(['create-addon', 'adopt-addon', 'self-managed'] as const)('%s returns aws-node to stock', (mode) => {
    const tf = cni(
      { nodeGroups: { dense: { instanceTypes: ['m5.4xlarge'], maxNodes: 6, expectedPods: 100 } } },
      { mode },
    );
    const env =
      mode === 'self-managed'
        ? Object.fromEntries(tf.one('kubernetes_env').env.map(({ name, value }: any) => [name, value]))
        : valuesOf(tf).env;
    expect(env).toMatchObject({ WARM_ENI_TARGET: '1', WARM_IP_TARGET: '0', MINIMUM_IP_TARGET: '0' });
  });

  test('on a self-managed aws-node it owns only settings, and undoes targets that would outrank ours', () => {
    const tf = cni({ cni: { warmEniTarget: 2, customNetworking: true } }, { mode: 'self-managed' });
    expect(Object.keys(tf.json.resource).sort()).toEqual(['kubernetes_env', 'kubernetes_manifest']);
    const { env, depends_on } = tf.one('kubernetes_env');
    expect(Object.fromEntries(env.map(({ name, value }: any) => [name, value]))).toMatchObject({
      WARM_ENI_TARGET: '2',
      WARM_IP_TARGET: '0',
      MINIMUM_IP_TARGET: '0',
    });
    expect(tf.addresses('kubernetes_manifest')).toHaveLength(2);
    expect(depends_on).toEqual(expect.arrayContaining(tf.addresses('kubernetes_manifest')));
  });

  test('stating the settings touches nothing, so they cannot be computed ones', () => {
    const { json } = cni({ cni: { warmEniTarget: 1 } }, { mode: 'stated' });
    expect([json.resource, json.data]).toEqual([undefined, undefined]);
    expect(() => cni({}, { mode: 'stated' })).toThrow("State the cluster's real ones");
    expect(() => cni({ cni: { ipMode: 'ipv6' } }, { mode: 'stated' })).not.toThrow();
  });

  test.each([
    [{ values: { env: { WARM_ENI_TARGET: '5' } } }, /values.env.WARM_ENI_TARGET: .*The plan sets this/],
    [{ values: { eniConfig: {} } }, /values.eniConfig: .*The plan sets this/],
    [{ values: { env: { AWS_VPC_ENI_MTU: 1500 } } }, /AWS_VPC_ENI_MTU: 1500 .*in quotes/],
    [{ mode: 'self-managed', values: {} }, 'are for the add-on'],
    [{ mode: 'adopt' }, 'mode: "adopt" is not allowed'],
  ])('refuses %j', (props, message) => expect(() => cni({}, props as any)).toThrow(message));
});

describe('under cni.perGroup', () => {
  const perGroup = { cni: { perGroup: true } };
  const checks = (tf: ReturnType<typeof cni>) =>
    tf.all('data.kubernetes_resource').filter((each) => JSON.stringify(each).includes('WARM_IP_TARGET'));

  test.each([
    ['create-addon', 0],
    ['stated', 1],
    ['adopt-addon', 2],
    ['self-managed', 2],
  ] as const)('%s reads the DaemonSet %d times for a value that would win, and never without it', (mode, count) => {
    expect(checks(cni(perGroup, { mode }))).toHaveLength(count);
    expect(checks(cni({ cni: { warmEniTarget: 1 } }, { mode }))).toEqual([]);
    expect(checks(cni({ cni: { perGroup: true, warmIpTarget: 2, minimumIpTarget: 8 } }, { mode }))).toEqual([]);
  });

  test('a self-managed aws-node gets neither IP target, not even 0', () => {
    const { env } = cni(perGroup, { mode: 'self-managed' }).one('kubernetes_env');
    expect(env.map(({ name }: any) => name)).toEqual(['WARM_ENI_TARGET', 'WARM_PREFIX_TARGET', 'IP_COOLDOWN_PERIOD']);
  });
});
