import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { answerEc2 } from './ec2';
import type { Instance } from './instance';
import { answerMetadata } from './metadata';

/** Each node has a loopback of its own, so one port serves them all. */
export const STAND_IN = new URL('http://127.0.0.1:1338');

/** Leads aws-node to the stand-ins, which do not know the calls that look for leaked ENIs. */
export const STAND_IN_ENV = {
  AWS_ENDPOINT_URL: STAND_IN.origin,
  AWS_ENDPOINT_URL_EC2: STAND_IN.origin,
  AWS_EC2_METADATA_SERVICE_ENDPOINT: STAND_IN.origin,
  DISABLE_LEAKED_ENI_CLEANUP: 'true',
};

/**
 * Serves EC2 and instance metadata. A request that it cannot answer ends the process, since the agent would otherwise
 * retry or work around it, and the test would measure that.
 */
export async function startStandIn(
  instance: Instance,
  afterEc2Call: (action: string) => void,
  answerOther?: (url: URL, response: ServerResponse) => void,
) {
  const server = createServer(async (request, response) => {
    const url = new URL(request.url!, STAND_IN);
    if (url.pathname === '/') {
      const query = new URLSearchParams(await text(request));
      response.end(await answerEc2(instance, query));
      afterEc2Call(query.get('Action')!);
    } else if (url.pathname.startsWith('/latest/')) {
      const page = answerMetadata(instance, url.pathname);
      response.writeHead(page === undefined ? 404 : 200, { 'x-aws-ec2-metadata-token-ttl-seconds': 21_600 }).end(page);
    } else if (answerOther) {
      answerOther(url, response);
    } else {
      throw new Error(`The stand-ins do not know ${url}.`);
    }
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(Number(STAND_IN.port), STAND_IN.hostname), 'listening');
}
