import { TerraformVariable } from 'cdktf';
import { Addon, planCluster, SizedCluster } from '../../../lib';
import { addon, build, CLUSTER, newStack, SPEC, synth, TAINTED, warningsOf } from '../support';

type Terraform = ReturnType<typeof synth>;
const EBS = 'aws-ebs-csi-driver';
const valuesOf = (tf: Terraform, name: string) =>
  tf.json.locals[
    /^\$\{jsonencode\(local\.(.+)\)\}$/.exec(tf.one('aws_eks_addon', addon(name)).configuration_values)![1]!
  ];

function alone(name: string, props: object = {}) {
  const stack = newStack();
  new Addon(stack, 'Addon', { plan: planCluster(SPEC), cluster: CLUSTER, name, ...props });
  return synth(stack);
}

describe('Addon', () => {
  // From the EKS user guide.
  test.each([
    ['aws-efs-csi-driver', 'kube-system/efs-csi-controller-sa', ['service-role/AmazonEFSCSIDriverPolicy']],
    [
      'amazon-cloudwatch-observability',
      'amazon-cloudwatch/cloudwatch-agent',
      ['AWSXrayWriteOnlyAccess', 'CloudWatchAgentServerPolicy'],
    ],
    ['external-dns', 'external-dns/external-dns', []],
  ])('%s brings a role for %s, and has EKS associate it', (name, account, policies) => {
    const tf = alone(name, name === 'external-dns' ? { hostedZoneIds: ['Z1'] } : {});
    const [namespace, service_account] = account.split('/');
    const [{ role_arn, ...association }] = tf.one('aws_eks_addon').pod_identity_association;
    expect(association).toEqual({ service_account });
    expect(tf.target(role_arn).assume_role_policy).toContain(`kubernetes-namespace":"${namespace}"`);
    expect(tf.all('aws_eks_pod_identity_association')).toEqual([]);
    const attached = tf.all('aws_iam_role_policy_attachment').map((each) => each.policy_arn.split(':policy/')[1]);
    expect(attached.sort()).toEqual(policies);
    const others = tf.everyAddress().filter((each) => !each.startsWith('aws_eks_addon'));
    expect(tf.before(tf.addresses('aws_eks_addon')[0]!)).toEqual(expect.arrayContaining(others));
  });

  test.each(['metrics-server', 'cert-manager', 'eks-node-monitoring-agent', 'vendor_agent', 'constructor'])(
    '%s gets no role',
    (name) => expect(Object.keys(alone(name).json.resource)).toEqual(['aws_eks_addon', 'terraform_data']),
  );

  test.each([
    ['aws-ebs-csi-drvier', [expect.stringContaining(`Did you mean '${EBS}'?`)]],
    ['coredsn', [expect.stringContaining("Did you mean 'coredns'?")]],
    ['aws-efs-csi-driver', []],
    ['aws-fsx-csi-driver', []],
    ['adot', []],
  ])('%s is warned of only if it looks like a slip', (name, warnings) => {
    const stack = newStack();
    new Addon(stack, 'Addon', { plan: planCluster(SPEC), cluster: CLUSTER, name });
    expect(warningsOf(stack, 'knows no add-on')).toEqual(warnings);
  });

  test('external-dns may change the records of its zones, and nothing else in Route 53', () => {
    const { Statement } = JSON.parse(
      alone('external-dns', { hostedZoneIds: ['Z1'] }).one('aws_iam_role_policy').policy,
    );
    expect(Statement.filter(({ Action }: any) => !Action.includes(':List'))).toMatchObject([
      { Action: 'route53:ChangeResourceRecordSets', Resource: [expect.stringMatching(/:route53:::hostedzone\/Z1$/)] },
    ]);
  });

  test('EBS gets the narrow policy, the cost tags on its volumes, and an encrypted default class if asked', () => {
    const tags = { team: 'a', 'kubernetes.io/cluster/prod': 'owned' };
    const tf = alone(EBS, { defaultStorageClass: true, tags, values: { controller: { replicaCount: 3 } } });
    expect(tf.target(tf.one('aws_iam_role_policy_attachment').policy_arn).name).toBe('AmazonEBSCSIDriverPolicyV2');
    expect(valuesOf(tf, EBS)).toEqual({ controller: { replicaCount: 3, extraVolumeTags: { team: 'a' } } });
    expect(tf.one('kubernetes_storage_class_v1')).toMatchObject({
      metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
      parameters: { type: 'gp3', encrypted: 'true' },
    });
    expect(alone(EBS).all('kubernetes_storage_class_v1')).toEqual([]);
  });

  test('an identity adds to the known one, names an unknown one, or is switched off', () => {
    const statements = [{ Action: 'kms:Decrypt', Resource: 'arn:aws:kms:us-east-1:111122223333:key/k' }];
    const extended = alone(EBS, { identity: { statements } });
    expect(extended.one('aws_iam_role_policy').policy).toContain('kms:Decrypt');
    expect(extended.all('aws_iam_role_policy_attachment')).toHaveLength(1);
    const own = alone('adot', { identity: { namespace: 'otel', serviceAccount: 'collector', statements } });
    expect(own.one('aws_eks_pod_identity_association').namespace).toBe('otel');
    expect(alone(EBS, { identity: false }).all('aws_iam_role')).toEqual([]);
  });
});

describe('the add-ons of a SizedCluster', () => {
  test('wait for CoreDNS and the autoscaler, and are the same from the prop as from addAddon', () => {
    const { tf } = build({ addons: { [EBS]: { version: 'v1.50.0-eksbuild.1' } } });
    const [ebs] = tf.addresses('aws_eks_addon', addon(EBS));
    expect(tf.at(ebs!).addon_version).toBe('v1.50.0-eksbuild.1');
    const first = [...tf.addresses('aws_eks_addon', addon('coredns')), ...tf.addresses('kubernetes_deployment_v1')];
    expect(tf.at(ebs!).depends_on).toEqual(expect.arrayContaining(first));
    const later = build();
    later.cluster.addAddon(EBS, { version: 'v1.50.0-eksbuild.1' });
    expect(later.tf.json).toEqual(tf.json);
  });

  test("CoreDNS and kube-proxy take values, which stay the user's text, at their old addresses", () => {
    const stack = newStack();
    const token = new TerraformVariable(stack, 'v', {}).stringValue;
    const addons = {
      coredns: { values: { corefile: `\${a} "${token}"` } },
      'kube-proxy': { values: { mode: 'ipvs' } },
    };
    new SizedCluster(stack, 'Eks', { ...SPEC, addons: { ...addons, 'vpc-cni': {} } });
    const tf = synth(stack);
    expect(valuesOf(tf, 'coredns')).toEqual({ corefile: '$${a} "${var.v}"' });
    expect(valuesOf(tf, 'kube-proxy')).toEqual({ mode: 'ipvs' });
    expect(tf.everyAddress()).toEqual(build().tf.everyAddress());
  });

  test('tolerate a tainted system group, unless the user gives tolerations', () => {
    const tolerations = [{ key: 'CriticalAddonsOnly', operator: 'Exists' }];
    const addons = { 'metrics-server': {}, 'cert-manager': { values: { webhook: { tolerations: [] } } } };
    const { tf } = build({ nodeGroups: TAINTED, addons });
    expect(valuesOf(tf, 'metrics-server')).toEqual({ tolerations });
    expect(valuesOf(tf, 'cert-manager')).toEqual({
      tolerations,
      cainjector: { tolerations },
      webhook: { tolerations: [] },
    });
    expect(valuesOf(build({ addons }).tf, 'metrics-server')).toEqual({});
  });

  test('are warned of when no node may ever take them', () => {
    const warnings = (autoscaler?: false) =>
      warningsOf(
        build({ nodeGroups: TAINTED, autoscaler, addons: { adot: {}, [EBS]: {}, 'metrics-server': {} } }).stack,
        'never start',
      );
    expect(warnings(false)).toEqual([expect.stringContaining('so adot may never start')]);
    expect(warnings()).toEqual([]);
  });

  test.each([
    [undefined, 'managed'],
    [false, 'karpenter'],
  ] as const)(
    'with autoscaler %s and only tainted nodes, are warned of until a %s group is added',
    (autoscaler, kind) => {
      const cluster = () => build({ nodeGroups: { system: TAINTED.system }, autoscaler, addons: { adot: {} } });
      expect(warningsOf(cluster().stack, 'never start')).toHaveLength(1);
      const grown = cluster();
      grown.cluster.addNodeGroup('workers', { ...TAINTED.workers, kind });
      expect(warningsOf(grown.stack, 'never start')).toEqual([]);
    },
  );

  test('one warning gives the `daemons` line for all of them, and that line clears it', () => {
    const addons = { [EBS]: {}, 'amazon-cloudwatch-observability': {}, 'metrics-server': {} };
    // aws-node, kube-proxy, the Pod Identity agent and CloudWatch's two; and the EBS driver's one.
    expect(warningsOf(build({ addons }).stack, 'DaemonSets of')).toEqual([
      expect.stringContaining('`daemons: { hostNetwork: 5, podNetwork: 1 }`'),
    ]);
    expect(warningsOf(build({ addons, daemons: { hostNetwork: 5, podNetwork: 1 } }).stack, 'DaemonSets of')).toEqual(
      [],
    );
    expect(warningsOf(build({ addons: { 'metrics-server': {} } }).stack, 'DaemonSets of')).toEqual([]);
  });

  test('that warning covers a group that is added later', () => {
    const { cluster, stack } = build({ addons: { [EBS]: {} }, daemons: { hostNetwork: 3, podNetwork: 1 } });
    cluster.addNodeGroup('late', { instanceTypes: ['m5.large'], maxNodes: 2, daemons: { podNetwork: 0 } });
    expect(warningsOf(stack, 'DaemonSets of')).toEqual([expect.stringContaining('on the nodes of late.')]);
  });

  test('are warned of when a private VPC has no endpoint for their service, and the given line clears that', () => {
    const addons = { [EBS]: {}, 'aws-efs-csi-driver': {} };
    const warnings = (vpc: object) => warningsOf(build({ addons, vpc, autoscaler: false }).stack, 'AWS service');
    const found = warnings({ natGateways: 'none' });
    expect(found).toEqual([expect.stringContaining('calls the AWS service elasticfilesystem')]);
    const interfaceEndpoints = JSON.parse(/\[.*\]/.exec(found[0]!)![0]);
    expect(warnings({ natGateways: 'none', interfaceEndpoints })).toEqual([]);
    expect(warnings({})).toEqual([]);
  });

  test('addAddon refuses a service account that has a role, unless it makes none', () => {
    const { cluster } = build();
    const own = { namespace: 'kube-system', serviceAccount: 'ebs-csi-controller-sa' };
    cluster.addPodIdentity('ebs', own);
    expect(() => cluster.addPodIdentity('ebs', { ...own, namespace: 'other' })).toThrow('id: "ebs" is in use');
    expect(() => cluster.addAddon(EBS)).toThrow('has a role already');
    expect(cluster.addAddon(EBS, { identity: false }).identity).toBeUndefined();
  });

  test.each([
    [[EBS], 'addons: A list is not allowed'],
    [{ [EBS]: true }, `addons.${EBS}: true is not allowed`],
    [{ [EBS]: { version: 'latest' } }, 'Give a full version'],
    [{ [EBS]: { values: '{"a":1}' } }, 'Give a map'],
    [{ adot: { identity: {} } }, /2 problems[^]*addons.adot.identity.namespace/],
    [{ adot: { defaultStorageClass: true } }, `It is for ${EBS}`],
    [{ 'vpc-cni': { values: {} } }, 'Move them to `vpcCni.values`'],
    [{ 'external-dns': {} }, 'addons.external-dns.hostedZoneIds: It is missing'],
    [{ adot: { hostedZoneIds: ['Z1'] } }, 'makes for external-dns'],
    [{ coredns: { identity: {} } }, 'takes no role'],
  ])('refuse %j', (addons, message) => expect(() => build({ addons } as any)).toThrow(message));

  test('addAddon refuses one that the cluster has', () => {
    const { cluster } = build({ addons: { [EBS]: {} } });
    expect(() => cluster.addAddon(EBS)).toThrow('has aws-ebs-csi-driver already');
    expect(() => cluster.addAddon('coredns')).toThrow('in the prop `addons`');
    expect(Object.keys(cluster.addons)).toEqual([EBS]);
  });
});
