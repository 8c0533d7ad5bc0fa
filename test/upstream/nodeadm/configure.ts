import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { run } from '../../deploy/rig/process';
import { TOOLS } from '../../deploy/rig/tools';

const SYSTEMD = '/run/systemd/private';

/** nodeadm connects to systemd even when it starts nothing. This accepts D-Bus's greeting, and hangs up. */
export async function serveSystemd() {
  mkdirSync('/run/systemd');
  const server = createServer((socket) =>
    socket.on('data', (data) => {
      const line = String(data);
      if (line.includes('BEGIN')) socket.destroy();
      else if (line.includes('AUTH EXTERNAL')) socket.write(`OK ${'0'.repeat(32)}\r\n`);
      else if (line.includes('AUTH')) socket.write('REJECTED EXTERNAL\r\n');
      else if (line.includes('NEGOTIATE')) socket.write('ERROR\r\n');
    }),
  );
  await once(server.listen(SYSTEMD), 'listening');
}

/**
 * Runs nodeadm's config phase on the user data that the stand-in serves, and returns kubelet's arguments. It writes to
 * `/etc` and `/var/lib`, so the caller mounts its own over them first.
 */
export async function configure(nodeadm: string, standIn: string, vcpus: number, daemons = ['kubelet']) {
  mkdirSync('/etc/eks/image-credential-provider', { recursive: true });
  writeFileSync('/etc/eks/image-credential-provider/ecr-credential-provider', '', { mode: 0o755 });
  for (let cpu = 0; cpu < vcpus; cpu++) mkdirSync(`/var/lib/cpus/cpu${cpu}`, { recursive: true });
  const env = {
    ...(process.env as Record<string, string>),
    PATH: `${join(TOOLS, 'bin')}:${process.env.PATH}`,
    AWS_ENDPOINT_URL: standIn,
    AWS_EC2_METADATA_SERVICE_ENDPOINT: standIn,
    DBUS_SYSTEM_BUS_ADDRESS: `unix:path=${SYSTEMD}`,
    USER: 'root',
    CPU_DIR: '/var/lib/cpus',
    NODE_DIR: '/var/lib/no-numa-nodes',
  };
  const only = daemons.map((daemon) => `--daemon=${daemon}`);
  await run(nodeadm, ['init', '--skip=run', ...only, '--config-source=imds://user-data'], { env });
  const args = /NODEADM_KUBELET_ARGS=(.*)/.exec(readFileSync('/etc/eks/kubelet/environment', 'utf8'))![1]!;
  return args.replaceAll('"', '').split(' ');
}
