import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { DEFAULT_REGION } from '../account';
import { accessRoutes } from './eks/access';
import type { Account, Routes } from './eks/account';
import { addonRoutes } from './eks/addons';
import { clusterRoutes } from './eks/clusters';
import { nodeGroupRoutes } from './eks/node-groups';
import { podIdentityRoutes } from './eks/pod-identity';
import { tagRoutes } from './eks/tags';
import { Refusal } from './refusal';
import { answerSsm } from './ssm';

const ROUTES: Routes = {
  ...clusterRoutes,
  ...addonRoutes,
  ...accessRoutes,
  ...podIdentityRoutes,
  ...nodeGroupRoutes,
  ...tagRoutes,
  'POST /rig/faults': ({ account, body }) => account.faults.set(body, account.apiServers),
};

async function answer(account: Account, request: IncomingMessage) {
  const body = JSON.parse((await text(request)) || '{}');
  const url = new URL(request.url!, account.settings.standIn);
  const signedFor = /Credential=[^/]*\/\d+\/([^/]+)/.exec(request.headers.authorization ?? '')?.[1];
  const region = account.region(signedFor ?? DEFAULT_REGION);
  const target = request.headers['x-amz-target'];
  if (target) return answerSsm(String(target), body, region);

  const line = `${request.method} ${url.pathname}`;
  for (const [pattern, route] of Object.entries(ROUTES)) {
    const match = new RegExp(`^${pattern.replaceAll('*', '([^/]+)')}$`).exec(line);
    if (!match) continue;
    const segments = match.slice(1).map(decodeURIComponent);
    const call = () =>
      account.faults.apply(
        pattern,
        `${line} ${JSON.stringify(body)}`,
        () => route({ account, region, body, query: url.searchParams }, ...segments),
        () => region.cluster(segments[0]!).recordUpdate('ConfigUpdate'),
      );
    return request.method === 'GET' ? call() : account.inTurn(call, request.headers['amz-sdk-invocation-id']);
  }
  throw new Refusal('InvalidRequestException', `The rig's EKS does not know ${line}.`);
}

export async function handle(account: Account, request: IncomingMessage, response: ServerResponse) {
  response.setHeader('content-type', 'application/json');
  try {
    response.end(JSON.stringify((await answer(account, request)) ?? {}));
  } catch (error) {
    // Never a 5xx: the provider would retry it for many minutes.
    const refusal = error instanceof Refusal ? error : new Refusal('RigFault', String((error as Error).stack));
    response.writeHead(refusal.status, { 'x-amzn-errortype': refusal.type });
    response.end(JSON.stringify({ __type: refusal.type, message: refusal.message }));
  }
}
