package config

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"
)

// peerPortOffset is how far above its native port a member's peer port lies, unless the file says otherwise.
const peerPortOffset = 9

type element struct {
	XMLName     xml.Name
	Text        string    `xml:",chardata"`
	FromEnv     string    `xml:"from_env,attr"`
	FromZK      string    `xml:"from_zk,attr"`
	Overridable string    `xml:"overridable,attr"`
	Children    []element `xml:",any"`
}

func (e element) child(name string) element {
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			return child
		}
	}
	return element{}
}

func (e element) exists() bool { return e.XMLName.Local != "" }

// resolve fills in the values that come from the environment.
func (e *element) resolve() error {
	e.Text = strings.TrimSpace(e.Text)
	if value, set := os.LookupEnv(e.FromEnv); set {
		e.Text = value
	} else if e.FromEnv != "" && e.Text == "" {
		return fmt.Errorf("<%s> needs the environment variable %s", e.XMLName.Local, e.FromEnv)
	}
	if e.FromZK != "" {
		return fmt.Errorf("<%s> uses from_zk, which is not supported", e.XMLName.Local)
	}
	for i := range e.Children {
		if err := e.Children[i].resolve(); err != nil {
			return err
		}
	}
	return nil
}

// readXML takes the sections that floegate shares with ClickHouse. The rest of such a file configures ClickHouse itself.
func (c *Config) readXML(data []byte) error {
	var root element
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = charset.NewReaderLabel
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return errors.New("the file has no XML element")
	} else if err != nil {
		return err
	}
	if root.child("users").exists() {
		return errors.New("<users> is not read from XML; define users in the YAML configuration")
	}
	readers := map[string]func(element) error{
		"named_collections": c.addCollection, "remote_servers": c.addRemoteServers, "url_scheme_mappers": c.addSchemeMapper,
	}
	if !slices.ContainsFunc(root.Children, func(e element) bool { return readers[e.XMLName.Local] != nil }) {
		return errors.New("the root element has none of <named_collections>, <remote_servers> and <url_scheme_mappers>")
	}
	for _, section := range root.Children {
		read := readers[section.XMLName.Local]
		for i := 0; read != nil && i < len(section.Children); i++ {
			entry := &section.Children[i]
			if err := cmp.Or(entry.resolve(), read(*entry)); err != nil {
				return fmt.Errorf("%s.%s: %w", section.XMLName.Local, entry.XMLName.Local, err)
			}
		}
	}
	return nil
}

func (c *Config) addCollection(e element) error {
	collection := Collection{}
	for _, key := range e.Children {
		if key.XMLName.Local == "headers" {
			for _, header := range key.Children {
				key.Text += header.child("name").Text + ": " + header.child("value").Text + "\n"
			}
		} else if len(key.Children) > 0 {
			return fmt.Errorf("<%s> holds other elements, which is not supported", key.XMLName.Local)
		}
		collection[key.XMLName.Local] = CollectionValue{key.Text, key.Overridable == "false" || key.Overridable == "0"}
	}
	if c.NamedCollections == nil {
		c.NamedCollections = map[string]Collection{}
	}
	c.NamedCollections[e.XMLName.Local] = collection
	return nil
}

func (c *Config) addSchemeMapper(scheme element) error {
	if scheme.child("to").Text == "" {
		return errors.New("it needs a <to>")
	}
	if c.SchemeMappers == nil {
		c.SchemeMappers = map[string]string{}
	}
	c.SchemeMappers[scheme.XMLName.Local] = scheme.child("to").Text
	return nil
}

func (c *Config) addRemoteServers(cluster element) error {
	if cluster.child("discovery").exists() {
		return errors.New("<discovery> needs Keeper; list the members, or a DNS name that resolves to them")
	}
	if secret := cluster.child("secret").Text; secret != "" {
		if c.ClusterSecret != "" && c.ClusterSecret != secret {
			return errors.New("all clusters must share one secret")
		}
		c.ClusterSecret = secret
	}
	var addresses []string
	for _, group := range cluster.Children {
		for _, member := range append([]element{group}, group.Children...) {
			if name := member.XMLName.Local; name != "node" && name != "replica" {
				continue
			}
			address, err := peerAddress(member)
			if err != nil {
				return err
			}
			if !slices.Contains(addresses, address) {
				addresses = append(addresses, address)
			}
		}
	}
	c.setCluster(cluster.XMLName.Local, addresses)
	return nil
}

func peerAddress(member element) (string, error) {
	host, own := member.child("host").Text, member.child("peer_port").Text
	port, err := strconv.Atoi(cmp.Or(own, member.child("port").Text, "9000"))
	if err != nil || host == "" {
		return "", errors.New("a member needs a <host>, and a number as its <port>")
	}
	if own == "" {
		port += peerPortOffset
	}
	return net.JoinHostPort(host, strconv.Itoa(port)), nil
}
