import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { bootstrapOf, CLUSTER, HOSTILE, WARM_POOL } from '../../support/user-data';
import { runTool, waitUntil } from '../rig';
import { DROP_IN, useMachines, type Machine } from './machine';
import { INSTANCE_ID } from './metadata';

jest.setTimeout(120_000);

const ECR_IMAGE = '111122223333.dkr.ecr.eu-west-1.amazonaws.com/app:1';
const warmPool = { ...WARM_POOL, prePullImages: [ECR_IMAGE, 'redis'] };
const COMPLETE =
  'aws autoscaling complete-lifecycle-action --region us-east-1 --auto-scaling-group-name prod-a ' +
  `--lifecycle-hook-name eks-headroom-launch --instance-id ${INSTANCE_ID} --lifecycle-action-result CONTINUE`;

const newMachine = useMachines();
const hookCalls = (machine: Machine) => machine.calls('aws autoscaling');
const pulled = (machine: Machine) => machine.calls('ctr').map((call) => call.split(' ').at(-1));
const hookCalled = (machine: Machine, times: number) =>
  waitUntil(`${times} hook calls`, async () => hookCalls(machine).length >= times);

async function launch(os: Machine['os'], state: string | number, pool: Partial<typeof warmPool> = {}) {
  const machine = newMachine(os);
  machine.metadata.state = state;
  expect(await machine.runUserData(bootstrapOf(os, [], { warmPool: { ...warmPool, ...pool } }))).toMatchObject({
    code: 0,
  });
  expect(machine.joined).toBe(false);
  return machine;
}

describe.each(['al2023', 'windows'] as const)('the %s gate', (os) => {
  test('warms, stops, starts, enters service and reboots', async () => {
    const machine = await launch(os, 'Warmed:Stopped');
    void machine.boot();
    await hookCalled(machine, 1);
    await machine.metadata.polled();
    expect(machine.calls().filter((call) => /^(aws|ctr|systemctl start containerd)/.test(call))).toEqual([
      'systemctl start containerd',
      'aws ecr get-login-password --region eu-west-1',
      expect.stringMatching(`^ctr --namespace k8s.io images pull .*--user AWS:password-for-eu-west-1 ${ECR_IMAGE}$`),
      expect.stringMatching(/^ctr --namespace k8s.io images pull (?!.*--user).*docker.io\/library\/redis:latest$/),
      COMPLETE,
    ]);
    await machine.powerOff();
    expect(machine.joined).toBe(false);

    // The state may lag behind the start. The hook that waits then is the one for leaving the pool.
    const started = machine.boot();
    await machine.metadata.polled();
    expect([machine.joined, hookCalls(machine).length, pulled(machine).length]).toEqual([false, 1, 2]);
    machine.metadata.state = 'InService';
    await started;
    expect(machine.joined).toBe(true);
    expect(hookCalls(machine)).toEqual([COMPLETE, COMPLETE]);

    const before = machine.calls();
    machine.metadata.state = 'Standby';
    expect((await machine.boot()).code).toBe(0);
    expect(machine.calls()).toEqual(before);
  });

  test('joins at once on a cold launch, without pulling', async () => {
    const machine = await launch(os, 'InService');
    await machine.boot();
    expect([machine.joined, hookCalls(machine), pulled(machine)]).toEqual([true, [COMPLETE], []]);
  });

  test('waits in a running pool, and outlasts expired tokens', async () => {
    const machine = await launch(os, 'Warmed:Running', { state: 'running', prePullImages: [] });
    const booted = machine.boot();
    await hookCalled(machine, 1);
    machine.metadata.expiresAtOnce = true;
    machine.metadata.expireTokens();
    machine.metadata.state = 'InService';
    await machine.metadata.polled();
    expect(machine.metadata.refusals).toBeGreaterThan(0);
    expect(machine.joined).toBe(false);
    machine.metadata.expiresAtOnce = false;
    await booted;
    expect([machine.joined, hookCalls(machine).length]).toEqual([true, 2]);
  });

  test('does nothing on a 404, an error or a state that leads elsewhere', async () => {
    const machine = await launch(os, 404);
    const before = machine.calls();
    const booted = machine.boot();
    for (const state of [404, 500, '', 'Warmed:Terminated', 'Terminated', 'Standby', 'Detached']) {
      machine.metadata.state = state;
      await machine.metadata.polled(2);
      expect([state, machine.joined, machine.calls()]).toEqual([state, false, before]);
    }
    machine.metadata.state = 'InService';
    await booted;
    expect(machine.joined).toBe(true);
  });

  test.each([
    ['pull', ECR_IMAGE, [ECR_IMAGE, ECR_IMAGE]],
    ['ECR login', 'get-login-password', []],
  ])('goes on after a failed %s, and says so', async (_, failing, tried) => {
    const machine = await launch(os, 'Warmed:Stopped');
    machine.fail(failing);
    const booted = machine.boot();
    await hookCalled(machine, 1);
    expect(pulled(machine)).toEqual([...tried, 'docker.io/library/redis:latest']);
    await machine.powerOff();
    expect((await booted).output).toContain(`Could not pull ${ECR_IMAGE}`);
    expect(machine.joined).toBe(false);
  });

  test('repeats a failed hook call while warming, and joins even if the last one never works', async () => {
    const machine = await launch(os, 'Warmed:Running', { state: 'running', prePullImages: [] });
    machine.fail('complete-lifecycle-action');
    const booted = machine.boot();
    await hookCalled(machine, 2);
    machine.fail();
    await machine.metadata.polled();
    const whileWarming = hookCalls(machine).length;
    await machine.metadata.polled();
    expect([machine.joined, hookCalls(machine).length]).toEqual([false, whileWarming]);

    machine.fail('complete-lifecycle-action');
    machine.metadata.state = 'InService';
    expect((await booted).output).toContain('Could not complete the lifecycle hook');
    expect([machine.joined, hookCalls(machine).length]).toEqual([true, whileWarming + 5]);
  });
});

describe('AL2023', () => {
  const hibernated = { state: 'hibernated', prePullImages: [] } as const;

  test('holds the hook until the hibernation agent has made its swap file', async () => {
    const machine = await launch('al2023', 'Warmed:Hibernated', hibernated);
    machine.write('swap-in-the-making', '');
    const booted = machine.boot();
    await waitUntil('the wait for the agent', async () => machine.calls('systemctl is-active').length > 2);
    expect(machine.calls().slice(0, 3)).toEqual([
      'systemctl daemon-reload',
      'dnf install -y ec2-hibinit-agent',
      'systemctl start acpid hibinit-agent',
    ]);
    expect(hookCalls(machine)).toEqual([]);
    rmSync(join(machine.root, 'swap-in-the-making'));
    await hookCalled(machine, 1);
    await machine.metadata.polled();
    expect(machine.joined).toBe(false);
    machine.metadata.expireTokens();
    machine.metadata.state = 'InService';
    await booted;
    expect([machine.joined, hookCalls(machine).length]).toEqual([true, 2]);
  });

  test('enters the pool even if the agent cannot be installed', async () => {
    const machine = await launch('al2023', 'Warmed:Hibernated', hibernated);
    machine.fail('dnf');
    const booted = machine.boot();
    await hookCalled(machine, 1);
    await machine.powerOff();
    expect((await booted).output).toContain('Could not set up hibernation');
  });

  test.each([{ prePullImages: [] }, { state: 'hibernated' as const }])('passes shellcheck with %j', async (gate) => {
    const { root } = await launch('al2023', 404, gate);
    const files = ['user-data.sh', 'usr/local/bin/eks-headroom-gate'];
    expect(await runTool('shellcheck', files, { cwd: root, allowFailure: true })).toMatchObject({
      code: 0,
      stdout: '',
    });
  });

  test('its drop-in passes systemd-analyze verify, which sees a broken one', async () => {
    const machine = await launch('al2023', 404);
    // Only the shape of the image's unit matters: a oneshot that starts one program.
    machine.write('usr/bin/nodeadm', '#!/bin/sh\n');
    const unit = '[Unit]\nDefaultDependencies=no\n[Service]\nType=oneshot\nExecStart=/usr/bin/nodeadm\n';
    machine.write('etc/systemd/system/nodeadm-run.service', unit);
    const args = ['verify', `--root=${machine.root}`, '--man=no', 'nodeadm-run.service'];
    const verify = () => runTool('systemd-analyze', args, { allowFailure: true });
    expect(await verify()).toEqual({ code: 0, stdout: '', stderr: '' });

    machine.write(DROP_IN, machine.read(DROP_IN).replace('infinity', 'never'));
    expect((await verify()).stderr).toContain('never');
  });
});

describe('Windows', () => {
  const parameters = (machine: Machine) => machine.calls('bootstrap').map((call) => JSON.parse(call.slice(10)));
  const expected = {
    EKSClusterName: 'prod',
    APIServerEndpoint: CLUSTER.endpoint,
    Base64ClusterCA: CLUSTER.certificateAuthority,
    DNSClusterIP: '172.20.0.10',
    ServiceCIDR: '172.20.0.0/16',
    KubeletExtraArgs:
      '--max-pods=110 --node-labels=example.com/team=data,empty=,eks-headroom/group=a ' +
      '--register-with-taints=example.com/batch=yes:NoSchedule,example.com/batch=:NoExecute',
  };

  test("without a pool, runs the user's script and then joins, even after its exit", async () => {
    const machine = newMachine('windows');
    await machine.runUserData(
      bootstrapOf('windows', [`Set-Content -Path text -NoNewline -Value @'\n${HOSTILE}\n'@`, 'exit 1']),
    );
    expect(machine.read('text')).toBe(HOSTILE);
    expect(parameters(machine)).toEqual([expected]);
  });

  test('with a pool, leaves the join to a start-up task with no time limit', async () => {
    const machine = newMachine('windows');
    await machine.runUserData(bootstrapOf('windows', ['throw "broken"'], { warmPool }));
    expect(machine.read('task')).toMatch(
      /^eks-headroom-gate\nSYSTEM\n.*\nAtStartup=True\nExecutionTimeLimit=00:00:00\n$/,
    );
    expect(machine.calls()).toEqual(['systemctl start eks-headroom-gate']);
    machine.metadata.state = 'InService';
    await machine.boot();
    expect(parameters(machine)).toEqual([expected]);
  });
});
