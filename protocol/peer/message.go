// Package peer is the link between nodes: Arrow Flight over gRPC, with mutual TLS.
//
// A DoExchange call runs one task at a time: a fragment, or a delivery between workers. Each Flight message has a
// gob-encoded Message as its metadata and, if it carries rows, blocks in the engine's own layout as its body. That layout
// holds aggregate states, for which Arrow has no types.
package peer

import (
	"floegate/exec/fault"
	"floegate/exec/plan"
	"floegate/exec/query"
	"floegate/exec/source"
)

// Version changes whenever plans, states or messages do. Nodes of different versions do not work together.
const Version = 5

// Status is a node's answer to a health check.
type Status struct {
	Version int
	Node    query.Node
	// Instance is unique to the process, so that a node can find itself among a cluster's addresses.
	Instance string
	Draining bool
}

// Kind is what a message says.
type Kind uint8

// The messages of the initiator, and then those of the worker.
const (
	Start  Kind = iota // Fragment, and the Body from DetachRows
	Assign             // Splits for Scan, which may be the Last
	Commit             // publish what the fragment wrote
	Tally              // the Body of every node's Vote, end to end, unless one Abstains

	WantSplits  // up to Count of them, for the scan whose number is Scan
	Rows        // Body, from SplitID
	SplitDone   // every row of SplitID has been sent
	Done        // the fragment, or after Commit the publishing, has succeeded
	Failed      // Code, Text
	Vote        // the one whose number is Count: a Body, or it Abstains and is not answered
	Interrupted // another worker of an exchange could not be reached; Text

	// Deliver opens a stream from one worker to another, for the Rows and then Done of the exchange named by Text.
	Deliver
)

// NoSplit is the SplitID of rows that come from all the splits that the worker took, such as partial aggregates.
const NoSplit = -1

// Message is anything that one node tells another during a fragment.
type Message struct {
	Kind     Kind
	Fragment *Fragment
	Splits   []source.Split
	Last     bool
	// PassedRows, with Assign, is the initiator's own count.
	PassedRows int64
	Count      int
	SplitID    int
	Scan       int
	// Drained, with Done, says that the worker stopped taking splits before they ran out.
	Drained               bool
	Abstains, WantsBodies bool
	Code                  fault.Code
	Text                  string
	// Progress is the work done since the worker's last message.
	Progress Progress
	// Body travels beside the encoded message.
	Body []byte
}

// Fragment is all that a worker needs to do its part of a query.
type Fragment struct {
	Query query.Info
	Plan  plan.Node
	// WholeSplits asks for rows to be sent split by split, each in a fixed order, so that a retry can resume.
	WholeSplits bool
	// A plan with exchanges runs as one round on the nodes at Addresses, of which this worker is number Index.
	Round     string
	Addresses []string
	Index     int
}

// Progress counts rows and bytes, and lists the files that an export has published.
type Progress struct {
	ReadRows, ReadBytes, WrittenRows, WrittenBytes int64
	Published                                      []string
}

// TakeProgress returns a query's counts and sets them to zero.
func TakeProgress(p *query.Progress) Progress {
	return Progress{p.ReadRows.Swap(0), p.ReadBytes.Swap(0), p.WrittenRows.Swap(0), p.WrittenBytes.Swap(0), p.TakePublished()}
}

// AddTo adds the counts to a query's.
func (p Progress) AddTo(total *query.Progress) {
	total.ReadRows.Add(p.ReadRows)
	total.ReadBytes.Add(p.ReadBytes)
	total.WrittenRows.Add(p.WrittenRows)
	total.WrittenBytes.Add(p.WrittenBytes)
	total.NotePublished(p.Published...)
}
