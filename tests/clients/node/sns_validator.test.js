import assert from "node:assert/strict";
import { test } from "node:test";
import { promisify } from "node:util";

import MessageValidator from "sns-validator";

// It fetches the certificate from the server, over TLS.
const host = new URL(process.env.ENDPOINT).host;
const validator = new MessageValidator(new RegExp(`^${host.replaceAll(".", "\\.")}$`));
const validate = promisify(validator.validate.bind(validator));

for (const body of JSON.parse(process.env.BODIES)) {
  const envelope = JSON.parse(body);

  test(`a ${envelope.Type} of version ${envelope.SignatureVersion} is accepted until it is changed`, async () => {
    assert.deepEqual(await validate(body), envelope);
    const signed = ["Message", "MessageId", "Subject", "SubscribeURL", "Timestamp", "Token", "TopicArn"];
    for (const name of signed.filter((each) => each in envelope)) {
      await assert.rejects(validate({ ...envelope, [name]: `${envelope[name]}0` }), /signature is invalid/);
    }
  });
}
