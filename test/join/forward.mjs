// Runs on the machine: leads the control plane's address to the socket that the test serves.
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

createServer((client) => pipeline(client, connect('/run/api.sock'), client, () => undefined)).listen(
  Number(process.argv[2]),
  '192.0.2.1',
);
