package remote

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

// The variables that hold the credentials for an http(s) remote.
const (
	TokenVariable    = "METEWAND_REMOTE_TOKEN"
	UserVariable     = "METEWAND_REMOTE_USER"
	PasswordVariable = "METEWAND_REMOTE_PASSWORD"
)

// webAuthorization returns the Authorization header from the URL, the variables or .netrc, in that order.
func webAuthorization(location *url.URL, getenv func(string) string) (string, error) {
	token, user, password := strings.TrimSpace(getenv(TokenVariable)), getenv(UserVariable), getenv(PasswordVariable)
	switch {
	case location.User != nil:
		user = location.User.Username()
		if given, ok := location.User.Password(); ok {
			password = given
		}
	case strings.ContainsFunc(token, unicode.IsControl):
		return "", fmt.Errorf("%s must be one line of text", TokenVariable)
	case token != "":
		return "Bearer " + token, nil
	case user == "" && password != "":
		return "", fmt.Errorf("%s is set, but %s is not", PasswordVariable, UserVariable)
	case user == "":
		text, _ := os.ReadFile(cmp.Or(getenv("NETRC"), inHome(getenv, ".netrc"))) // most people have none
		user, password = netrcLogin(string(text), location.Hostname())
	}
	if user == "" && password == "" {
		return "", nil
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password)), nil
}

// netrcLogin finds the first entry for host. It ignores "default", whose
// password would go to any server that a project's settings name.
func netrcLogin(text, host string) (user, password string) {
	commentOrMacro := regexp.MustCompile(`(?m)^[ \t]*(#.*|macdef[ \t].*(\n.*\S.*)*)`)
	words := regexp.MustCompile(`"(\\.|[^"\\])*"|\S+`).FindAllString(commentOrMacro.ReplaceAllString(text, ""), -1)
	matched := false
	for i := 0; i+1 < len(words) && words[i] != "default"; i += 2 {
		switch key, value := words[i], unquote(words[i+1]); {
		case key == "machine" && matched:
			return user, password
		case key == "machine":
			matched = strings.EqualFold(value, host)
		case key == "login" && matched:
			user = value
		case key == "password" && matched:
			password = value
		}
	}
	return user, password
}

func unquote(word string) string {
	if len(word) < 2 || word[0] != '"' || word[len(word)-1] != '"' {
		return word
	}
	return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(word[1 : len(word)-1])
}

// bucketCredentials reads keys from variables, or else from the shared credentials
// file; with neither, requests are anonymous. The providers of minio-go are not
// used, because they may ask a network service or start a program.
func bucketCredentials(getenv func(string) string) (*credentials.Credentials, error) {
	id, secret := getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_SECRET_ACCESS_KEY")
	if (id == "") != (secret == "") {
		return nil, errors.New("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must be set together")
	}
	if id != "" {
		return credentials.NewStaticV4(id, secret, getenv("AWS_SESSION_TOKEN")), nil
	}
	path := cmp.Or(getenv("AWS_SHARED_CREDENTIALS_FILE"), inHome(getenv, ".aws/credentials"))
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := ini.LoadSources(ini.LoadOptions{IgnoreInlineComment: true}, text)
	if err != nil {
		return nil, fmt.Errorf("%s is not an INI file", path) // the parser's message would quote a secret
	}
	name := getenv("AWS_PROFILE")
	keys := file.Section(cmp.Or(name, "default")).KeysHash()
	if name != "" && keys["aws_access_key_id"] == "" {
		return nil, fmt.Errorf("%s has no aws_access_key_id for the profile %q; add one, or set AWS_ACCESS_KEY_ID", path, name)
	}
	return credentials.NewStaticV4(keys["aws_access_key_id"], keys["aws_secret_access_key"], keys["aws_session_token"]), nil
}

func inHome(getenv func(string) string, name string) string {
	if getenv("HOME") == "" {
		return ""
	}
	return filepath.Join(getenv("HOME"), name)
}
