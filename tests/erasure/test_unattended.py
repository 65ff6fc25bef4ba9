"""With nobody's help, and with the vault in a versioned S3 bucket, a receipt goes all the way and then ends."""

import pytest

from tests.erasure.support import at_stage, expire, policy, stored, word
from tests.support.files import flush, holders
from tests.support.s3 import running_s3
from tests.support.stack import started
from tests.support.tenants import Tenant
from tests.support.waiting import eventually
from unremember.local.stack import LocalStack

pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]


def test_an_erasure_deletes_every_version_of_an_archive_and_the_schedule_scrubs_the_rest(tmp_path, monkeypatch):
    (tmp_path / "s3").mkdir()
    with running_s3(tmp_path / "s3") as s3:
        s3.use(monkeypatch)
        bucket = s3.new_bucket()
        settings = {"UNREMEMBER_VAULT": f"s3://{bucket}/vault", "UNREMEMBER_SCRUB_EVERY": "3"}
        with started(LocalStack(tmp_path / "stack"), env=s3.environment | settings) as stack:
            memory, planted = Tenant(stack).admin, word()
            lifetime = f"receipt_days: {20 / 86_400}"
            memory.apply_policy(policy(strategy="archive_then_delete", others=lifetime))
            hers = memory.remember(planted, subject="ana", agent="clerk")
            his = memory.remember("Keeps bees", subject="ben", agent="clerk")
            expire(memory, hers, his)
            eventually(lambda: stored(stack, hers, his) == 0, 90)

            def versions(fact):
                return [each["Key"] for each in s3.versions(bucket) if fact.id in each["Key"]]

            [key], client = versions(hers), s3.client()
            client.put_object(Bucket=bucket, Key=key, Body=client.get_object(Bucket=bucket, Key=key)["Body"].read())
            assert len(versions(hers)) == 2  # As after a write that was repeated.
            assert [each.memory.content for each in memory.access("ana").memories] == [planted]

            receipt = at_stage(memory, memory.erase("ana"), "complete", timeout=200)

            assert {each.state for each in receipt.locations if each.name != "exports"} == {"done"}
            assert (len(versions(hers)), len(versions(his))) == (0, 1)
            assert any(each["Key"].startswith("vault/mirror/") for each in s3.versions(bucket))
            flush(stack)
            assert holders(tmp_path, [planted.encode()]) == {}
            assert [each.memory.content for each in memory.access("ben").memories] == ["Keeps bees"]
            eventually(lambda: memory.receipts() == [], 90)
