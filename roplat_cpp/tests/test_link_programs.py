"""A user's own protobuf messages, and what must not compile."""

import re

from user import HEADERS, compile_program, run, write


def test_a_lite_message_with_a_required_field(tmp_path):
    proto = """
        syntax = "proto2";
        package lab;
        option optimize_for = LITE_RUNTIME;
        message Order { required int32 count = 1; }
    """
    write(tmp_path, {"order.proto": proto})
    run("protoc", "--cpp_out=.", "order.proto", cwd=tmp_path)
    source = """
        #include <roplat/link.h>
        #include <iostream>
        #include "order.pb.cc"
        int main() try {
          auto node = roplat::Init("robot").CreateNode("shop");
          auto in = node->Subscribe<lab::Order>("/orders");
          auto out = node->Advertise<lab::Order>("/orders");
          lab::Order order;
          order.set_count(3);
          out.Publish(order);
          auto [got, info] = in.RecvSample(std::chrono::seconds(30));
          std::cout << info.type_name << ' ' << got.count() << ' ';
          out.Publish({});
        } catch (const roplat::Error& error) {
          std::cout << error.what();
        }
    """
    lite = run("pkg-config", "--cflags", "--libs", "protobuf-lite").split()
    expected = "lab.Order 3 the message lacks a required field"
    assert run(compile_program(tmp_path, "main.cpp", source, *lite)) == expected


def test_mistakes_with_types_do_not_compile(tmp_path):
    source = """
        #include <roplat/link.h>
        using namespace roplat::link;
        struct Plain { int x; };
        auto unknown = roplat::CreateNode("n")->Advertise<Plain>("/a");
        auto text = Publisher<std::string>().Loan();
        auto sized = Publisher<int>().Loan(4);
        auto view = Subscriber<ByteView>().Recv();
    """
    write(tmp_path, {"wrong.cpp": source})
    command = ["c++", "-std=c++17", "-fsyntax-only", *HEADERS, tmp_path / "wrong.cpp"]
    errors = re.findall("error: .*", run(*command, succeeds=False))
    expected = [
        "is no message",
        "only a transparent",
        "only a publisher of bytes",
        "cannot be kept",
    ]
    assert [sum(words in error for error in errors) for words in expected] == [1] * len(errors)
