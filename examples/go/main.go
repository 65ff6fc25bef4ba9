// Writes a memory straight to Kafka, learns its outcome, and reads the tenant's shared state. See docs/wire.md.
//
//	eval "$(unremember kafka-user create --tenant default)"
//	export UNREMEMBER_URL=... UNREMEMBER_TOKEN=...
//	go run . ../../schemas/unremember/events/avsc ana "Prefers email"
package main

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

type event struct {
	header []byte // The first ten bytes of each record with this schema.
	schema avro.Schema
}

type value struct {
	ID      string `avro:"id"`
	Key     string `avro:"key"`
	Content string `avro:"content"`
	Purpose string `avro:"purpose"`
}

var prefix = os.Getenv("UNREMEMBER_TOPIC_PREFIX")

func main() {
	token := strings.Split(os.Getenv("UNREMEMBER_TOKEN"), ".") // unr1.<tenant>.<key>.<secret>
	if len(os.Args) != 4 || len(token) != 4 {
		log.Fatal("Set UNREMEMBER_TOKEN, and give the folder of schemas, a subject and a text.")
	}
	schemas, subject, content := os.Args[1], os.Args[2], os.Args[3]
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	kafka := connect()
	defer kafka.Close()

	request := remember(ctx, kafka, load(schemas, "Write"), token, subject, content)
	fmt.Println(outcome(ctx, subject, request))
	fmt.Println(string(must(json.Marshal(sharedState(ctx, kafka, schemas, token[1])))))
}

func remember(ctx context.Context, kafka *kgo.Client, write event, token []string, subject, content string) string {
	request := rand.Text()
	fields := map[string]any{"request_id": request, "content": content, "subject": subject} // The rest has defaults.
	data := append(bytes.Clone(write.header), must(avro.Marshal(write.schema, fields))...)
	signature := hmac.New(sha256.New, must(hex.DecodeString(token[3])))
	signature.Write(data)
	record := &kgo.Record{Topic: prefix + "memory", Key: []byte(subject), Value: data, Headers: []kgo.RecordHeader{
		{Key: "key-id", Value: []byte(token[1] + "." + token[2])},
		{Key: "signature", Value: signature.Sum(nil)},
	}}
	must(kafka.ProduceSync(ctx, record).First())
	return request
}

func outcome(ctx context.Context, subject, request string) string {
	body := must(json.Marshal(map[string]string{"subject": subject, "idempotency_key": request}))
	call := must(http.NewRequestWithContext(ctx, "POST", os.Getenv("UNREMEMBER_URL")+"/v1/outcome", bytes.NewReader(body)))
	call.Header.Set("Authorization", "Bearer "+os.Getenv("UNREMEMBER_TOKEN"))
	call.Header.Set("Content-Type", "application/json")
	answer := must(http.DefaultClient.Do(call))
	defer answer.Body.Close()
	return string(must(io.ReadAll(answer.Body)))
}

// sharedState reads to the topic's end before it believes anything, since a later record may remove an earlier one.
func sharedState(ctx context.Context, kafka *kgo.Client, schemas, tenant string) map[string]string {
	topic, shared := prefix+"shared."+tenant, load(schemas, "SharedValue")
	end, _ := must(kadm.NewClient(kafka).ListEndOffsets(ctx, topic)).Lookup(topic, 0)
	check(end.Err)
	kafka.AddConsumePartitions(map[string]map[int32]kgo.Offset{topic: {0: kgo.NewOffset().AtStart()}})
	latest := map[string]*kgo.Record{}
	for position := int64(0); position < end.Offset; {
		fetches := kafka.PollFetches(ctx)
		check(fetches.Err())
		for _, record := range fetches.Records() {
			if position = record.Offset + 1; !record.Attrs.IsControl() {
				latest[string(record.Key)] = record
			}
		}
	}
	state := map[string]string{}
	for _, record := range latest {
		if data, isValue := bytes.CutPrefix(record.Value, shared.header); isValue && expiry(record).After(time.Now()) {
			var found value
			check(avro.Unmarshal(shared.schema, data, &found))
			if found.Purpose == "general" {
				state[found.Key] = found.Content
			}
		}
	}
	return state
}

func expiry(record *kgo.Record) (deadline time.Time) {
	for _, header := range record.Headers {
		if header.Key == "expires-at" {
			deadline = must(time.Parse(time.RFC3339, string(header.Value)))
		}
	}
	return deadline
}

// load reads <name>.<fingerprint>.avsc.
func load(folder, name string) event {
	files := must(filepath.Glob(filepath.Join(folder, name+".*.avsc")))
	if len(files) == 0 {
		log.Fatalf("%s holds no schema %s.", folder, name)
	}
	// The library's own fingerprint covers logical types, which Avro's canonical form leaves out.
	fingerprint := strings.Split(filepath.Base(files[0]), ".")[1]
	return event{must(hex.DecodeString("c301" + fingerprint)), must(avro.ParseFiles(files[0]))}
}

func connect() *kgo.Client {
	var login map[string]string
	check(json.Unmarshal([]byte(os.Getenv("UNREMEMBER_KAFKA_OPTIONS")), &login))
	options := []kgo.Opt{
		kgo.SeedBrokers(strings.Split(os.Getenv("UNREMEMBER_KAFKA"), ",")...),
		kgo.SASL(scram.Auth{User: login["sasl.username"], Pass: login["sasl.password"]}.AsSha256Mechanism()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), // A scrub is checked by searching the broker's files.
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(), // The topic ends in a commit marker, and we must see that we have reached it.
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{}),
	}
	if login["security.protocol"] == "SASL_SSL" {
		options = append(options, kgo.DialTLSConfig(&tls.Config{}))
	}
	return must(kgo.NewClient(options...))
}

func must[T any](result T, err error) T {
	check(err)
	return result
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
