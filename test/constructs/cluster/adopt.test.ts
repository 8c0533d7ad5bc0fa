import { addon, build, SPEC, warningsOf } from '../support';

// test/deploy/adopt.test.ts has Terraform itself take over a cluster.
const network = { subnets: SPEC.zones.map((zone) => ({ zone, id: `subnet-${zone}` })) };
const adopting = (addons: string[], controlPlane = {}, more = {}) =>
  build({ network, controlPlane: { adopt: { addons }, ...controlPlane }, ...more });
const ROLE = 'arn:aws:iam::111122223333:role/eks';

describe('adopting a cluster', () => {
  test('imports it and the listed add-ons, and makes no role, log group or access entry for it', () => {
    const { tf, cluster } = adopting(
      ['vpc-cni', 'coredns', 'aws-ebs-csi-driver', 'other'],
      {},
      { addons: { 'aws-ebs-csi-driver': {} } },
    );
    expect(tf.json.import.map(({ id }: any) => id).sort()).toEqual([
      'prod',
      'prod:aws-ebs-csi-driver',
      'prod:coredns',
      'prod:vpc-cni',
    ]);
    expect(tf.all('aws_iam_role').map((each) => each.name_prefix)).toEqual([
      'prod-autoscaler-',
      expect.stringContaining('system'),
    ]);
    expect([...tf.all('aws_cloudwatch_log_group'), ...tf.all('aws_eks_access_entry')]).toEqual([]);
    expect(tf.one('aws_eks_addon', addon('coredns')).lifecycle.ignore_changes).toContain('configuration_values');
    expect(cluster.controlPlane.role).toBeUndefined();
  });

  test('changes only the options that are given', () => {
    const ignored = (options: object) => adopting([], options).tf.one('aws_eks_cluster').lifecycle.ignore_changes;
    const optional = [
      'vpc_config[0].endpoint_public_access',
      'vpc_config[0].public_access_cidrs',
      'enabled_cluster_log_types',
    ];
    expect(ignored({})).toEqual(expect.arrayContaining(optional));
    const stated = ignored({ publicAccess: true, publicAccessCidrs: ['1.2.3.0/24'], logTypes: [] });
    expect(stated.filter((each: string) => optional.includes(each))).toEqual([]);
  });

  test('leaves a self-managed aws-node in place, and warns of a self-managed CoreDNS', () => {
    const { tf, stack } = adopting(['kube-proxy']);
    expect(tf.all('aws_eks_addon').filter(addon('vpc-cni'))).toEqual([]);
    expect(tf.one('kubernetes_env').container).toBe('aws-node');
    expect(warningsOf(stack, 'self-managed one')).toEqual([expect.stringContaining('The coredns add-on')]);
  });

  test('needs its subnets, and keeps its role', () => {
    expect(() => build({ controlPlane: { adopt: { addons: [] }, roleArn: ROLE } })).toThrow(
      /cannot move[^]*keeps the role/,
    );
  });

  test("cdktf's own import is warned of", () => {
    const { stack, cluster } = build({ network });
    expect(warningsOf(stack, 'importFrom')).toEqual([]);
    cluster.controlPlane.cluster.importFrom('prod');
    cluster.controlPlane.node.validate();
    expect(cluster.controlPlane.node.metadata.map(({ data }) => data).join()).toContain('Use the option `adopt`');
  });
});

test('a cluster with `roleArn` makes no role, and first checks that a running cluster has the same one', () => {
  const { tf } = build({ controlPlane: { roleArn: ROLE } });
  const cluster = tf.one('aws_eks_cluster');
  expect(cluster.role_arn).toBe(ROLE);
  expect(tf.all('aws_iam_role').filter((each) => each.assume_role_policy.includes('"eks.amazonaws.com"'))).toEqual([]);
  expect(cluster.depends_on).toContain(tf.addresses('data.aws_eks_cluster')[0]);
  expect(tf.one('data.aws_eks_cluster').count).toMatch(
    /^\$\{contains\(data\.aws_eks_clusters\.\w+\.names, "prod"\) \? 1 : 0\}$/,
  );
});

describe('what adopting would get wrong without a word', () => {
  test.each([
    ['vpc_cni', /Its name in EKS is 'vpc-cni'/],
    ['core-dns', /Its name in EKS is 'coredns'/],
    ['ebs-csi', /Its name in EKS is 'aws-ebs-csi-driver'/],
    ['vpc-cni, coredns', /Give the add-on's name in EKS/],
  ])('the add-on name %s is refused', (name, message) => {
    expect(() => adopting([name])).toThrow(message);
    expect(() => build({ addons: { [name]: {} } })).toThrow(message);
  });

  test('a real name that is close to a common one passes', () => {
    expect(Object.keys(build({ addons: { 'aws-fsx-csi-driver': {} } }).cluster.addons)).toEqual(['aws-fsx-csi-driver']);
  });

  test('an add-on that keeps its values misses the cost tags, until it is given values', () => {
    const warnings = (options: object) => {
      const more = { tags: { cost: '1' }, addons: { 'aws-ebs-csi-driver': options } };
      return warningsOf(adopting(['aws-ebs-csi-driver'], {}, more).stack, 'keeps the values');
    };
    expect(warnings({})).toEqual([expect.stringContaining('`tags` for its volumes')]);
    expect(warnings({ values: {} })).toEqual([]);
  });

  test('the cluster may have an OIDC provider already', () => {
    expect(warningsOf(adopting([], { oidcProvider: true }).stack, '`oidcProvider`')).toHaveLength(1);
    expect(warningsOf(build({ controlPlane: { oidcProvider: true } }).stack, '`oidcProvider`')).toEqual([]);
  });
});
