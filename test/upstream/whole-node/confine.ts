// Keeps kubelet, containerd and runc from changing the machine that runs the test.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';

/** kubelet wants these values, and no namespace keeps them from the machine. */
const SYSCTLS = {
  'vm/overcommit_memory': 1,
  'vm/panic_on_oom': 0,
  'kernel/panic': 10,
  'kernel/panic_on_oops': 1,
  'kernel/keys/root_maxkeys': 1_000_000,
  'kernel/keys/root_maxbytes': 25_000_000,
};

const KUBELET = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  cgroupDriver: 'cgroupfs',
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  oomScoreAdj: 0,
  failSwapOn: false,
  failCgroupV1: false,
  // Nothing here would sign its request.
  serverTLSBootstrap: false,
};

const CRI = '[plugins."io.containerd.grpc.v1.cri"]\n';

export const mount = (...args: string[]) => execFileSync('mount', args);

/** The machine's own values, for the test to compare before and after. */
export const readSysctls = () => Object.keys(SYSCTLS).map((name) => readFileSync(`/proc/sys/${name}`, 'utf8'));

/** Gives this mount namespace its own copy of all that a node writes, and makes the cgroups read-only. */
export function confineMounts(): void {
  for (const folder of ['/var/lib', '/var/log']) mount('-t', 'tmpfs', 'tmpfs', folder);
  // The programs may be under /opt, so it cannot be an empty folder.
  for (const folder of ['/etc', '/usr', '/opt']) {
    const [upper, work] = [`/run/upper${folder}`, `/run/work${folder}`];
    for (const each of [upper, work]) mkdirSync(each, { recursive: true });
    mount('-t', 'overlay', 'overlay', '-o', `lowerdir=${folder},upperdir=${upper},workdir=${work}`, folder);
  }
  for (const [path, text] of [
    ['/etc/resolv.conf', 'nameserver 127.0.0.1\n'],
    ['/etc/hosts', '127.0.0.1 localhost\n'],
  ] as const) {
    rmSync(path, { force: true });
    writeFileSync(path, text);
  }
  for (const [name, value] of Object.entries(SYSCTLS)) {
    const file = `/run/${basename(name)}`;
    writeFileSync(file, `${value}\n`);
    mount('--bind', file, `/proc/sys/${name}`);
  }
  for (const cgroups of readFileSync('/proc/mounts', 'utf8').match(/(?<= )\/sys\/fs\/cgroup\S*/g) ?? []) {
    mount('-o', 'remount,bind,ro', cgroups);
  }
}

/** Rewrites a file. It fails if nothing changes, since the program would then run unconfined. */
function edit(path: string, change: (text: string) => string): void {
  const before = readFileSync(path, 'utf8');
  if (change(before) === before) throw new Error(`${path} is not as expected:\n${before}`);
  writeFileSync(path, change(before));
}

/** Changes what nodeadm wrote so that no program uses cgroups or raises a limit. The containers' variables stay as they are. */
export function confineSettings(): void {
  writeFileSync('/etc/kubernetes/kubelet/config.json.d/99-confined.conf', JSON.stringify(KUBELET));

  const config = '/etc/containerd/config.toml';
  const switches = ['disable_cgroup', 'restrict_oom_score_adj', 'disable_apparmor'];
  edit(config, (text) => text.replace(CRI, CRI + switches.map((name) => `${name} = true\n`).join('')));
  edit(config, (text) => text.replace('SystemdCgroup = true', 'SystemdCgroup = false'));
  edit(config, (text) => text.replace('"/usr/sbin/runc"', '"/run/rootless-runc"'));
  writeFileSync('/run/rootless-runc', '#!/bin/sh\nexec runc --rootless=true "$@"\n', { mode: 0o755 });

  edit('/etc/containerd/base-runtime-spec.json', (text) => {
    const spec = JSON.parse(text);
    return JSON.stringify({ ...spec, process: { ...spec.process, rlimits: [] } });
  });
}
