import { S3Bucket } from '@cdktf/provider-aws/lib/s3-bucket';
import { Fn, TerraformVariable } from 'cdktf';
import { ClusterAutoscaler, planCluster, SizedCluster, SpecError, VpcCni } from '../../lib';
import { build, commandOf, newStack, SPEC, synth } from './support';

function errorOf(props: object): SpecError {
  try {
    build(props);
  } catch (error) {
    expect(error).toBeInstanceOf(SpecError);
    return error as SpecError;
  }
  throw new Error('The props were accepted.');
}
const pathsOf = (props: object) => errorOf(props).problems.map(({ path }) => path.join('.'));
const nest = (path: string, value: unknown) => path.split('.').reduceRight((inner, key) => ({ [key]: inner }), value);

describe('props from plain JavaScript', () => {
  test.each<[string, unknown]>([
    ['vpc', 'vpc-123'],
    ['vpc', false],
    ['vpc', []],
    ['controlPlane', 'private'],
    ['karpenter', true],
    ['nodeDefaults', new Map([['imageId', 'ami-01']])],
    ['nodeOptions.system', 'large'],
    ['nodeDefaults.extraVolumes./dev/xvdf', 100],
    ['vpc.interfaceEndpoints', 'ec2'],
    ['vpc.internetGateway', 'false'],
    ['autoscaler', 'false'],
    ['autoscaler', 0],
    ['autoscaler.image', ''],
    ['autoscaler.flags', ['v=4']],
    ['autoscaler.flags.v', undefined],
    ['controlPlane.logRetentionDays', 42],
    ['controlPlane.logRetentionDays', '30'],
    ['vpc.natGateways', null],
    ['addons.coredns.version', 'latest'],
    ['addons.kube-proxy.version', 'v1.36.0'],
    ['autoscaler', true],
    ['autoscaler.flags.v', 4],
    ['controlPlane.kmsKeyArn', ''],
    ['controlPlane.kmsKeyArn', 'alias/eks'],
    ['controlPlane.logTypes', 'api'],
    ['controlPlane.admins', 'arn:aws:iam::111122223333:role/a'],
    ['vpcCni.values', 'enableNetworkPolicy: true'],
    ['vpcCni.values.env', 'A=b'],
    ['tags', null],
    ['tags', ['team']],
    ['tags.team', 1],
    ['tags.team', '${var.team}'],
    ['provider', 'aws.west'],
    ['dependsOn', 'module.vpc'],
  ])('refuses %s: %j', (path, value) => expect(pathsOf(nest(path, value) as object)).toEqual([path]));

  test('a mistyped prop is told the right one', () => {
    expect(errorOf({ nodeDefault: {} }).message).toContain('nodeDefault: Unknown field. Did you mean "nodeDefaults"?');
  });

  test("one error has the spec's problems and the other props', with the construct's path", () => {
    const error = errorOf({
      kubernetesVersion: 1.36,
      vpc: 'vpc-123',
      controlPlane: { logTypes: 'api' },
      nodeGrups: {},
    });
    expect(error.message).toMatch(/^test\/Eks: the input has 4 problems/);
    expect(error.problems.map(({ path }) => path.join('.')).sort()).toEqual([
      'controlPlane.logTypes',
      'kubernetesVersion',
      'nodeGrups',
      'vpc',
    ]);
  });

  test('rules between props are in the same error, where the user wrote the value', () => {
    const props = {
      autoscaler: 'no',
      vpc: { internetGateway: false },
      controlPlane: { creatorIsAdmin: false },
      nodeDefaults: { windowsImage: '2022-Core' },
      nodeOptions: { system: { imageVersion: 'newest' } },
    };
    expect(pathsOf(props).sort()).toEqual([
      'autoscaler',
      'controlPlane.creatorIsAdmin',
      'nodeDefaults.windowsImage',
      'nodeOptions.system.imageVersion',
      'vpc.internetGateway',
    ]);
  });

  test('tags that would be lost on their way to Terraform are refused', () => {
    const token = Fn.tomap({ a: 'b' });
    expect(pathsOf({ tags: token, nodeDefaults: { tags: token } })).toEqual(['tags', 'nodeDefaults.tags']);
    expect(pathsOf({ tags: JSON.parse('{ "__proto__": "a", "": "b" }') })).toEqual(['tags.', 'tags.__proto__']);
  });

  test('a token of the wrong type, or for a whole map, is refused by name', () => {
    const stack = newStack();
    const variable = new TerraformVariable(stack, 'v', {});
    const controlPlane = { publicAccessCidrs: variable.stringValue, kmsKeyArn: variable.listValue };
    expect(() => new SizedCluster(stack, 'Eks', { ...SPEC, controlPlane, tags: variable.value } as any)).toThrow(
      /3 problems[^]*publicAccessCidrs: .*Give a list token/,
    );
  });
});

describe('what is harmless still works', () => {
  test('undefined, which means "left out"', () => {
    const props = {
      vpc: { internetGateway: undefined },
      nodeOptions: { system: undefined },
    };
    expect(build(props as any).tf.json).toEqual(build().tf.json);
  });

  test('tokens', () => {
    const stack = newStack();
    const { stringValue, numberValue, listValue } = new TerraformVariable(stack, 'v', {});
    new SizedCluster(stack, 'Eks', {
      ...SPEC,
      tags: { team: `a-${stringValue}`, [stringValue]: `${numberValue}` },
      dependsOn: [new S3Bucket(stack, 'bucket')],
      controlPlane: {
        admins: { ci: stringValue },
        publicAccessCidrs: listValue,
        privateAccessCidrs: [`${stringValue}/32`],
        logTypes: listValue as any,
        logRetentionDays: numberValue,
        kmsKeyArn: stringValue,
      },
      addons: { coredns: { version: stringValue } },
      vpcCni: { values: { env: { A: stringValue } } },
      autoscaler: { image: stringValue, memoryLimitMiB: numberValue, flags: { v: '4', note: stringValue } },
    });
    const tf = synth(stack);
    expect(tf.one('aws_cloudwatch_log_group').retention_in_days).toBe('${var.v}');
    expect(tf.one('aws_eks_cluster').vpc_config.public_access_cidrs).toBe('${var.v}');
    expect(commandOf(tf)).toEqual(expect.arrayContaining(['--v=4', '--note=${var.v}']));
  });

  test("a caller's own object spread into props, and a resource in place of a reference", () => {
    const { stack, cluster } = build();
    const mine: any = { plan: planCluster(SPEC), cluster: cluster.controlPlane.cluster, stack, team: 'a' };
    new VpcCni(stack, 'Cni', mine);
    new ClusterAutoscaler(stack, 'Ca', { ...mine, kubernetesProvider: cluster.kubernetesProvider });
    expect(synth(stack).all('kubernetes_deployment_v1')).toHaveLength(2);
  });
});
