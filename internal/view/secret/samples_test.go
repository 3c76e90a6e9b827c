package secret

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// In a sample, each credential is between « and ». MADE stands for random text.
var samples = map[string]string{
	"env": `PWD=/home/ada/app
SECRET_KEY=«django-insecure-a$b#c!(x)9»
SECRET_KEY_BASE=«MADE»
export DB_PASSWORD_PROD="«MADE»"
SMTP_PASS=«p;a,s(s)»
API_TOKEN=«abcdefghij»
OPENAI_API_KEY_2=«MADE»
PGPASSWORD=«letmein» psql
AWS_SECRET_ACCESS_KEY=«wJal/K7MD+MADE»
DB_PASSWORD_FILE=/run/secrets/db1
TOKEN_URL=https://example.com/oauth2/token
ADMIN_PASSWORD=
EMPTY_SECRET=""
PORT=8080
URL=postgres://app:${DB_PASSWORD}@db/app
SLACK=https://hooks.slack.com/services/«T01/B02/MADE»
CONN=Server=db;Uid=sa;Pwd=«hunter2»;Encrypt=yes`,
	"yaml": `password: «swordfish»
secretName: tls-cert-2024
secret: true
token: ${{ secrets.TOKEN }}
client-key-data: «MADE»
passphrase: |
  «MADE»
env:
  - name: DB_PASSWORD
    value: "«hunter2»"`,
	"json": `{"accessToken":"«MADE»","token_type":"Bearer","nextPageToken":"CAoQAA12345","password":null,"key_id":"k-123456",` +
		`"body":"{\"password\":\"«two words»\"}","out":"A=1\nAPI_KEY=«MADE»\n«ghp_MADE»"}`,
	"shell": `mysql -u root -p«hunter2» shop
mysql -u root -p shop
sshpass -p '«open sesame»' ssh db
docker login -u ada -p «hunter2» registry.example
docker run -u 1000:1000 -p 8080:80 app
docker login --password-stdin registry.example
tool --password «letmein» --token=«MADE»
aws configure set aws_secret_access_key «MADE»
git clone https://«MADE»@example.com/a.git
machine example.com login ada password «hunter2»
npm_config_registry_mirror=1 pip install sk-learn-extra-tools-for-all`,
	"http": `GET /a?sig=«MADE»&password=«letmein»&page=2 HTTP/1.1
Authorization: Basic «YWRhOm9wZW4=»
Authorization: Token «MADE»
X-Api-Key: «MADE»
Cookie: «theme=dark; session=MADE»
WWW-Authenticate: Bearer realm="api"
<password>«hunter2»</password>`,
	"code": `cfg := Config{Password: opts.Password, Secret: secret}
password := input
def login(user: str, password: str):
self.password = password
password = os.environ["DB_PASSWORD"]
interface Login { password: string }
if password == other {
const apiKey = "«MADE»"
'password' => '«hunter2»',
signature = sha256.Sum256(body)
// The password is required. Bearer authentication is used.`,
}

func TestSamples(t *testing.T) {
	marked := regexp.MustCompile(`«[^»]*»`)
	for name, sample := range samples {
		sample = strings.ReplaceAll(sample, "MADE", strings.Repeat("a1B2", 6))
		got, _ := Redact(strings.NewReplacer("«", "", "»", "").Replace(sample))
		assert.Equal(t, marked.ReplaceAllString(sample, Withheld), got, name)
		again, _ := Redact(got)
		assert.Equal(t, got, again, name)
	}
}
