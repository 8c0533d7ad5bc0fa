import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { blocksOf } from '../support/markdown';
import { runExample as run } from '../support/run-example';
import { shows } from '../support/walkthrough';
import { addon, inspect } from './support';

const terraformOf = (text: string) => inspect(JSON.parse(text));
const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

describe('the example', () => {
  test.each(readdirSync(join(__dirname, '../../examples')))('%s warns of nothing', (name) => {
    const { annotations, printed } = run(name);
    expect(annotations.filter(({ level }) => level !== '@cdktf/info')).toEqual([]);
    expect(printed).not.toMatch(/^warning|[1-9]\d* warnings?/m);
  });

  test("training keeps NVIDIA's plugin away from the EFA devices", () => {
    const release = terraformOf(run('training').text).one(
      'helm_release',
      ({ chart }) => chart === 'nvidia-device-plugin',
    );
    expect(JSON.parse(release.values[0]).mofedEnabled).toBe(false);
  });

  test('new-cluster prints its plan, emits the 450 workers it was given, and is the same twice', () => {
    const { printed, text } = run('new-cluster');
    expect(printed).toMatch(/prod: Kubernetes 1\.36 in us-east-1[^]*us-east-1c[^]*WARM_IP_TARGET/);
    expect(run('new-cluster').text).toBe(text);
    const workers = terraformOf(text)
      .all('aws_eks_node_group')
      .filter(({ tags }) => tags['eks-headroom/group'] === 'workers');
    expect(workers.map((each) => each.scaling_config.max_size)).toEqual([150, 150, 150]);
  });

  test('new-cluster prints what the README shows', () => {
    expect(shows(run('new-cluster').printed, blocksOf('README.md', 'text')[0]!.code)).toBe(true);
  });

  test('new-cluster is made of exactly these resources', () => {
    const { resource } = JSON.parse(run('new-cluster').text);
    const counts = Object.entries<object>(resource).map(([type, all]) => `${Object.keys(all).length} ${type}`);
    expect(counts).toMatchSnapshot();
  });

  test('prefix-mode gives every pod subnet an ENIConfig and reservations', () => {
    const tf = terraformOf(run('prefix-mode').text);
    const { env, eniConfig } = JSON.parse(tf.one('aws_eks_addon', addon('vpc-cni')).configuration_values);
    expect(env.ENABLE_PREFIX_DELEGATION).toBe('true');
    const pods = tf
      .addresses('aws_subnet', ({ tags }) => tags['eks-headroom/role'] === 'pod')
      .map((each) => `\${${each}.id}`);
    // 200 nodes of 7 prefixes need 1,400 /28s a zone, and a /18 has 1,022.
    expect(pods).toHaveLength(6);
    expect(new Set(Object.values<any>(eniConfig.subnets).map(({ id }) => id))).toEqual(new Set(pods));
    expect(new Set(tf.all('aws_ec2_subnet_cidr_reservation').map((each) => each.subnet_id))).toEqual(new Set(pods));
    expect(sum(tf.all('aws_eks_node_group').map((each) => each.scaling_config.max_size))).toBe(606);
  });

  test('warm-pool-windows bounds its pools and switches on addresses for Windows', () => {
    const tf = terraformOf(run('warm-pool-windows').text);
    expect(sum(tf.all('aws_autoscaling_group').map((each) => each.warm_pool.min_size))).toBe(10);
    expect(tf.one('aws_eks_addon', addon('vpc-cni')).configuration_values).toContain('"enableWindowsIpam":"true"');
  });

  test('existing-stack builds no network and no cluster, and checks the subnets first', () => {
    const tf = terraformOf(run('existing-stack').text);
    expect([...tf.all('aws_subnet'), ...tf.all('aws_eks_cluster')]).toEqual([]);
    expect(tf.all('aws_eks_node_group').map((each) => each.subnet_ids)).toEqual([
      ['${var.subnet_a}'],
      ['${var.subnet_b}'],
    ]);
    const first = [
      ...tf.addresses('terraform_data', (each) => each.lifecycle?.precondition),
      ...tf.addresses('aws_eks_addon'),
    ];
    for (const group of tf.all('aws_eks_node_group')) expect(group.depends_on).toEqual(expect.arrayContaining(first));
  });

  test('production fits with no warning, so its lock is current', () => {
    expect(run('production').printed).toMatch(/^Fits\.[^]*0 errors, 0 warnings/m);
  });

  test('snapshot-test synthesises the stack that its own test pins', () => {
    expect(inspect(JSON.parse(run('snapshot-test').text)).one('aws_eks_cluster').name).toBe('staging');
  });

  test('calculator shows 225 stock nodes of 20 addresses overflowing a /20', () => {
    const { printed } = run('calculator');
    expect(printed).toMatch(/up to 29 pods[^]*holds 20 addresses[^]*us-east-1a: 4500 of 4091[^]*error: /);
  });
});
