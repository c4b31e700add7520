package peer

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	flightpb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/mem"
)

// A stream may have this much in flight, which an exchange's receiver holds for each sender that it keeps waiting.
// The link's own window is larger, so that one stream that is held up does not hold up the others.
const (
	streamWindow = 1 << 20
	linkWindow   = 1 << 30
)

// gRPC's own pool has no size between 32 KB and 1 MB, and clears a whole buffer for each block.
func init() {
	pool, _ := mem.NewBinaryTieredBufferPool(8, 12, 14, 15, 16, 17, 18, 19, 20, 21, 22) // fails only for sizes beyond an int
	experimental.SetDefaultBufferPool(pool)
}

// Handler is a node, as its peers see it.
type Handler interface {
	Status() Status
	// Serve runs the tasks of one stream. ctx ends if the other node goes away.
	Serve(ctx context.Context, stream *Stream)
}

type service struct {
	flight.BaseFlightServer
	handler Handler
}

// NewServer returns the gRPC server of a node's peer port.
func NewServer(config *tls.Config, handler Handler) *grpc.Server {
	server := grpc.NewServer(
		grpc.Creds(batchingTLS{credentials.NewTLS(config)}), grpc.MaxRecvMsgSize(math.MaxInt32), grpc.ConnectionTimeout(10*time.Second),
		grpc.InitialWindowSize(streamWindow), grpc.InitialConnWindowSize(linkWindow), grpc.WaitForHandlers(true), grpc.WriteBufferSize(socketBuffer), grpc.ReadBufferSize(0), grpc.ForceServerCodecV2(codec),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 2 * time.Second, Timeout: 6 * time.Second}))
	flight.RegisterFlightServiceServer(server, &service{handler: handler})
	return server
}

// DoAction is the health check. Its answer is JSON, which every version can read.
func (s *service) DoAction(_ *flight.Action, results flight.FlightService_DoActionServer) error {
	body, err := json.Marshal(s.handler.Status())
	if err != nil {
		return err
	}
	return results.Send(&flight.Result{Body: body})
}

func (s *service) DoExchange(exchange flight.FlightService_DoExchangeServer) error {
	s.handler.Serve(exchange.Context(), newStream(exchange))
	return nil
}

// Client is a link to one node. It connects on first use.
type Client struct {
	connection *grpc.ClientConn
	flight     flightpb.FlightServiceClient
	idle       chan *call
}

// NewClient returns a link to the peer port at an address.
func NewClient(address string, config *tls.Config) (*Client, error) {
	connection, err := grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(batchingTLS{credentials.NewTLS(config)}), grpc.WithNoProxy(), grpc.WithWriteBufferSize(socketBuffer), grpc.WithReadBufferSize(0), grpc.WithIdleTimeout(0),
		grpc.WithInitialWindowSize(streamWindow), grpc.WithInitialConnWindowSize(linkWindow),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32), grpc.ForceCodecV2(codec)))
	if err != nil {
		return nil, err
	}
	return &Client{connection, flightpb.NewFlightServiceClient(connection), make(chan *call, idleCalls)}, nil
}

// Status checks the node's health.
func (c *Client) Status(ctx context.Context) (status Status, _ error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results, err := c.flight.DoAction(ctx, &flight.Action{Type: "status"})
	if err != nil {
		return status, err
	}
	result, err := results.Recv()
	if err != nil {
		return status, err
	}
	err = json.Unmarshal(result.Body, &status)
	return status, err
}

// Close fails every task on the link.
func (c *Client) Close() { _ = c.connection.Close() } // which fails only if it is closed already
