// No link joins a node's network namespace to the cluster's. They talk through sockets in a folder that both can see.
import { once } from 'node:events';
import { connect, createServer, type ListenOptions, type NetConnectOpts } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';

/** The cluster's script mounts an empty folder here, which its nodes inherit. */
export const SHARED = '/mnt';
export const API_SOCKET = join(SHARED, 'api.sock');
export const statusSocket = (node: string) => join(SHARED, `${node}.sock`);

export async function forward(from: ListenOptions, to: NetConnectOpts): Promise<void> {
  const server = createServer((socket) => pipeline(socket, connect(to), socket, () => {}));
  await once(server.listen(from), 'listening');
}
