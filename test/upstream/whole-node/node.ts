// One node, from its user data to a running kubelet. `runIsolated` starts this script, which runs until the cluster's ends.
import { spawn } from 'node:child_process';
import { existsSync, openSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { runTool, toolEnv } from '../../deploy/rig/tools';
import { waitUntil } from '../../deploy/rig/wait';
import { Instance, ip, type Launch, NODE_SUBNET } from '../aws-node/stand-in/instance';
import { STAND_IN, startStandIn } from '../aws-node/stand-in/server';
import { serveIsolated } from '../isolated';
import { configure, serveSystemd } from '../nodeadm/configure';
import { confineMounts, confineSettings } from './confine';
import { API_SOCKET, forward, SHARED, statusSocket } from './sockets';

export interface NodeBoot {
  readonly nodeadm: string;
  readonly images: string;
  readonly launch: Launch & { readonly vcpus: number };
  /** The port of the cluster's endpoint, on loopback. */
  readonly apiPort: number;
}

export interface NodeStatus {
  /** All that EC2 has assigned to the node, each ENI's own included. */
  readonly ips: string[];
  readonly peakIps: number;
  /** The environment of the running `aws-k8s-agent`. */
  readonly agentEnv?: Record<string, string>;
}

/** The Service `kubernetes`, where aws-node looks for the API server. */
const SERVICE_IP = '172.20.0.1';

function agentEnv(): NodeStatus['agentEnv'] {
  for (const pid of readdirSync('/proc').filter(Number)) {
    try {
      if (readFileSync(`/proc/${pid}/comm`, 'utf8') !== 'aws-k8s-agent\n') continue;
      const entries = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
      return Object.fromEntries(entries.map((entry) => entry.split('=')));
    } catch {
      // The process has just ended.
    }
  }
  return undefined;
}

/** What the AMI and kube-proxy would set up. The gateway does not exist, and the API server is reached through a socket. */
async function connect(instance: Instance, apiPort: number) {
  const primary = instance.create(NODE_SUBNET, {});
  await instance.attach(primary, 0);
  await ip(`address add ${primary.ips[0]}/16 dev eth0`);
  await ip('link set eth0 up');
  await ip('route add default via 10.0.0.1');
  await ip(`address add ${SERVICE_IP}/32 dev lo`);
  writeFileSync('/proc/sys/net/ipv4/ip_forward', '1');
  await forward({ host: '127.0.0.1', port: apiPort }, { path: API_SOCKET });
  await forward({ host: SERVICE_IP, port: 443 }, { path: API_SOCKET });
}

serveIsolated(async ({ nodeadm, images, launch, apiPort }: NodeBoot) => {
  confineMounts();
  const instance = new Instance(launch);
  await connect(instance, apiPort);
  let peakIps = 0;
  await startStandIn(instance, () => (peakIps = Math.max(peakIps, instance.ipCount)));
  createServer((socket) => {
    const status: NodeStatus = { ips: instance.attached.flatMap((eni) => eni.ips), peakIps, agentEnv: agentEnv() };
    socket.end(JSON.stringify(status));
  }).listen(statusSocket(launch.name));

  await serveSystemd();
  const kubeletArgs = await configure(nodeadm, STAND_IN.origin, launch.vcpus, ['containerd', 'kubelet']);
  confineSettings();

  const start = (command: string, args: string[]) => {
    const path = join(SHARED, `${launch.name}-${command}.log`);
    const log = openSync(path, 'w');
    spawn(command, args, { env: toolEnv(), stdio: ['ignore', log, log] }).once('exit', (code) => {
      throw new Error(`${command} exited with ${code}.\n${readFileSync(path, 'utf8').slice(-4000)}`);
    });
  };
  start('containerd', []);
  await waitUntil('containerd', async () => existsSync('/run/containerd/containerd.sock'));
  await runTool('ctr', ['--namespace=k8s.io', 'images', 'import', images]);
  start('kubelet', kubeletArgs);
  return new Promise(() => {});
});
