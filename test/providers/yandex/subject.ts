import { generateKeyPairSync } from 'node:crypto';
import { yandexFront } from '../../../src/sandbox/fronts/yandex/index.js';

const otherKey = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({
  type: 'pkcs8',
  format: 'pem',
});

export const yandex = {
  front: yandexFront,
  accounts: { yandex: { clusterId: 'cat0example' } },
  offering: {
    provider: 'yandex',
    instanceType: 'standard-v3-2c-8g',
    region: 'ru-central1',
    zone: 'ru-central1-b',
    capacityType: 'on-demand',
    arch: 'amd64',
  },
  pageSize: 100,
  wrongCredentials: { 'key.json': JSON.stringify({ id: 'a', service_account_id: 'b', private_key: otherKey }) },
};
