"""Device tracks, links and owners, as writers other than one rank of Kineto spell them."""

import gzip
import json
import random
from pathlib import Path

from events import TraceCase, calls, column, half, ids, kernel, launch, span
from harness import by_name, main


def process(pid, name):
    return {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}


def thread(pid, tid, name):
    return {"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}}


def plain(name, ts, dur, pid=1, tid=1, **args):
    return span(name, ts, dur, "", tid, pid, args)


def arrow(number, start, end, category, name="flow"):
    return [
        {key: event[key] for key in ("pid", "tid", "ts")}
        | {"ph": phase, "id": number, "cat": category, "name": name}
        for phase, event in (("s", start), ("f", end))
    ]


class DeviceCase(TraceCase):
    def assert_owners(self, events, owners, **warnings):
        """In the order given, and in another."""
        for order in (events, random.Random(1).sample(events, len(events))):
            report = self.of(order)
            self.assertEqual(column(report, "self_device_ns"), owners)
            self.assert_warnings(report, **warnings)
        return report


class Xla(DeviceCase):
    def test_a_real_trace_has_its_streams_as_device_time_and_its_steps(self):
        path = Path(__file__).parent / "cases/jax-h100.trace.json.gz"
        events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
        work = [round(e["dur"] * 1000) for e in events if e.get("pid") == 1 and e["ph"] == "X"]
        report = self.report(path, "--strict")
        self.assertEqual(report["totals"]["self_device_ns"], sum(work))
        self.assertEqual(by_name(report)["train"]["device_total_ns"], sum(work))
        self.assertEqual(self.report(path, "--view", "steps")["totals"]["steps"], 10)

    def test_devices_streams_and_copies_come_from_names_and_details(self):
        details = "kind_src:pageable kind_dst:device size:4096 dest:1 async:1"
        events = [process(701, "/host:CPU"), process(2, "/device:GPU:1")]
        events += [thread(2, 5, "Stream #14(MemcpyH2D)"), thread(2, 6, "Steps")]
        events += [plain("put", 10, 20, 701), plain("0", 10, 90, 2, 6, step_num="0")]
        events += [plain("MemcpyH2D", 12, 2, 701, correlation_id="3", memcpy_details=details)]
        events += [plain("MemcpyH2D", 40, 8, 2, 5, correlation_id="3", memcpy_details=details)]
        events += [plain("memcpy32_post", 50, 1, 2, 5)]
        self.assert_owners(events, {"put": 8, "[unattributed]": 1})
        gpu = by_name(self.of(events, "--view", "gpu"))["GPU 1"]
        self.assertEqual((gpu["copy_ns"], gpu["compute_ns"]), (8000, 1000))
        exported = self.scopetab("report", self.write_trace(events), "--format", "chrome").stdout
        copies = [e for e in json.loads(exported)["traceEvents"] if e.get("cat") == "gpu_memcpy"]
        self.assertEqual([(e["args"]["bytes"], e["args"]["stream"]) for e in copies], [(4096, 14)])

    def test_a_tpu_has_only_operations_and_a_loop_covers_its_body(self):
        events = [process(3, "/device:TPU:0"), thread(3, 1, "XLA Ops"), thread(3, 2, "XLA Modules")]
        events += [plain("while", 10, 100, 3), plain("dot", 20, 30, 3), plain("dot", 60, 40, 3)]
        events += [plain("jit_f", 10, 100, 3, 2)]
        report = self.of(events, "--view", "kernels")
        self.assertEqual(column(report, "self_device_ns"), {"while": 30, "dot": 70})
        self.assertEqual(calls(report), {"while": 1, "dot": 2})
        self.assertEqual(by_name(self.of(events, "--view", "gpu"))["GPU 0"]["idle_ns"], 0)

    def test_ids_in_suffixes_make_no_rows_and_step_numbers_make_steps(self):
        names = ["f:#hlo_op=add,program_id=%d#", "g#id=%d#", "train#step_num=%d,_r=1#", "C#"]
        events = [
            plain(name.replace("%d", str(i)), 10 * i + at, 1)
            for i in range(3)
            for at, name in enumerate(names)
        ]
        expected = {"f:#hlo_op=add#": 3, "g": 3, "train": 3, "C#": 3}
        self.assertEqual(calls(self.of(events)), expected)
        self.assertEqual(self.of(events, "--view", "steps")["totals"]["steps"], 3)


class OtherWriters(DeviceCase):
    def test_tensorflows_summary_tracks_count_only_where_there_are_no_streams(self):
        events = [process(1, "/job:localhost/replica:0/task:0/device:GPU:0 Compute")]
        events += [process(3, "/device:GPU:0/stream:all Compute")]
        events += [plain("MatMul", 100, 20), plain("MatMul", 130, 300, 3)]
        self.assert_owners(events, {"MatMul": 300})
        events += [process(5, "/device:GPU:0/stream:13 Compute"), plain("MatMul", 130, 300, 5)]
        for pid, name in ((7, "/device:GPU:0/memcpy"), (9, "/device:GPU:0/stream:14")):
            events += [process(pid, name + " Compute"), plain("MEMCPYHtoD", 90, 5, pid)]
        report = self.assert_owners(events, {"MatMul": 300, "[unattributed]": 5})
        self.assertEqual(report["totals"]["self_cpu_ns"], 20_000)

    def test_ascend_follows_the_operators_flow_and_counts_a_collective_once(self):
        op, call = span("aten::mm", 10, 20), plain("Node@launch", 15, 5, 2)
        reduce, work = span("HcclAllreduce", 40, 5), plain("MatMulV2", 50, 100, 4)
        hcom = plain("hcom_allReduce__1_0", 160, 40, 6)
        events = [process(2, "CANN"), process(4, "Ascend Hardware"), process(6, "HCCL")]
        events += [thread(6, 1, "Group 0 Communication"), thread(6, 2, "Plane 0")]
        events += [op, call, reduce, work, hcom, plain("Notify_Wait", 160, 30, 6, 2)]
        events += [plain("EVENT_WAIT", 150, 60, 4), *arrow(1, call, work, "HostToDevice")]
        events += arrow(1, op, work, "async_npu") + arrow(2, reduce, hcom, "async_npu")
        self.assert_owners(events, {"aten::mm": 100, "HcclAllreduce": 40})

    def test_old_pytorch_tells_apart_spans_that_start_together(self):
        events = []
        for number, (name, host, device) in enumerate((("linear", 60, 320), ("addmm", 40, 300))):
            pair = plain(name, 10, host, "CPU functions"), plain(name, 12, device, "CUDA functions")
            events += [*pair, *arrow(number, *pair, "cpu_to_cuda", name)]
        self.assert_owners(events, {"linear": 20, "addmm": 300})

    def test_onnx_runtime_gives_kernels_to_the_right_run(self):
        events = []
        for ts, outer in ((10, "first"), (500, "second")):
            events += [span(outer, ts, 200, "Session"), span("c_kernel_time", ts + 5, 9, "Node")]
            owner = {"parent_name": "c_kernel_time", "stream": "7"}
            events += [span("conv", ts + 50, ts // 10, "Kernel", -1, -1, owner)]
        totals = column(self.of(events), "device_total_ns")
        self.assertEqual(totals, {"first": 1, "second": 50, "c_kernel_time": 51})

    def test_kinetos_other_activity_types_are_no_cpu_time(self):
        skipped = "overhead cuda_event xpu_sync mtia_insight mtia_counters xpu_scope_profiler"
        events = [span("op", 10, 20), span("launch", 12, 1, "privateuse1_driver", args=ids(5))]
        events += [span(name, 15, 3, name, 7, 0, ids(5, 1)) for name in skipped.split()]
        report = self.assert_owners([*events, kernel(9, 5)], {"op": 9})
        self.assertEqual(calls(report), {"op": 1, "launch": 1})
        self.assertEqual(calls(self.of(events, "--compat", "pytorch"))["overhead"], 1)

    def test_an_unknown_track_that_looks_like_a_device_warns(self):
        work = plain("gemm", 1, 5)
        for name in (process(1, "Acme NPU 0"), process(1, "/device:IPU"), thread(1, 1, "stream 7")):
            self.assert_warnings(self.of([name, work]), unknown_device_track=1)
        for name in (
            process(1, "GPU Process"),
            thread(1, 1, "CrGpuMain"),
            thread(1, 1, "streamer"),
        ):
            self.assert_warnings(self.of([name, work]))


class JoinedRanks(DeviceCase):
    OWNERS = (("op0", 400), ("op1", 30))

    def rank(self, number, host, device, flow=None):
        name, duration = self.OWNERS[number]
        call = launch(110 + number, 11) | {"pid": host}
        work = kernel(duration, 11, 1) | {"pid": device}
        events = [span(name, 100, 50, pid=host, args=ids(external=1)), call, work]
        return events + (arrow(flow, call, work, "ac2g") if flow else [])

    def test_labels_settle_the_ids_and_give_the_ranks(self):
        for label in ("[TP0%d] ", "[TP00-DP0%d] ", "rank%d_"):
            events = [e for i in (0, 1) for e in self.rank(i, label % i + "9", label % i + "0", 11)]
            self.assert_owners(events, dict(self.OWNERS))
            rows = by_name(self.of(events, "--view", "ranks"))
            self.assertEqual(rows["op1"]["slowest_rank"], 1)

    def test_labels_in_process_names_do_too(self):
        events = self.rank(0, 10, 100) + self.rank(1, 20, 200)
        events += [process(pid, f"python (rank {pid // 10 % 3})") for pid in (10, 20, 100, 200)]
        self.assert_owners(events, dict(self.OWNERS))

    def test_flows_settle_them_even_on_one_track(self):
        for first in (11, 1011):
            events = self.rank(0, 10, 0, first) + self.rank(1, 20, 0, 2011)
            events[-3]["ts"] = events[-1]["ts"] = 950
            self.assert_owners(events, dict(self.OWNERS))

    def test_another_ranks_launch_never_stands_in_for_a_lost_one(self):
        events = self.rank(0, "[TP00] 9", "[TP00] 0") + self.rank(1, "[TP01] 9", "[TP01] 0")
        events += [launch(120, 12) | {"pid": "[TP00] 9"}, kernel(7, 12) | {"pid": "[TP01] 0"}]
        self.assert_owners(events, dict(self.OWNERS) | {"[unattributed]": 7})

    def test_a_guess_is_counted(self):
        report = self.of(self.rank(0, 10, 0) + self.rank(1, 20, 1))
        self.assert_warnings(report, ambiguous_owner=2)


class Times(DeviceCase):
    def test_what_was_never_timed_is_left_out(self):
        events = [span("op", 5e9, 50), launch(5e9 + 1, 1), kernel(80, 1, ts=5e9 + 20)]
        for untimed in (kernel(0, 1, ts=0), kernel(5e9, 1, ts=0), launch(0, 2)):
            report = self.assert_owners([*events, untimed], {"op": 80}, untimed_event=1)
            self.assertEqual(report["totals"]["wall_ns"], 100_000)

    def test_a_trace_may_start_at_zero(self):
        self.assert_owners([span("op", 5, 9), kernel(4, ts=0)], {"[unattributed]": 4})
        report = self.of([span("start", 0, 1), span("late", 5e9, 9)])
        self.assertEqual(calls(report), {"start": 1, "late": 1})

    def test_nested_async_spans_count_once_in_a_window_and_once_saved(self):
        times = (("b", 10), ("b", 20), ("e", 50), ("e", 90))
        path = self.write_trace([half(phase, ts, "a", id=1) for phase, ts in times])
        self.scopetab("report", path, "--timeline", "-o", "saved.sctab")
        for arguments in ((path,), ("saved.sctab",), ("saved.sctab", "--to", "1s")):
            row = by_name(self.report(*arguments))["a"]
            self.assertEqual((row["calls"], row["cpu_total_ns"]), (2, 80_000))
            row = by_name(self.report(*arguments, "--recursion", "sum"))["a"]
            self.assertEqual(row["cpu_total_ns"], 110_000)

    def test_a_local_id_stays_in_its_process_and_old_phases_pair_by_name(self):
        local = {"id2": {"local": 1}}
        events = [half("b", 1, "a", **local), half("e", 5, "a", **local) | {"pid": 2}]
        self.assert_warnings(self.of(events), unmatched_begin=1, unmatched_end=1)
        steps = (("S", 1, "a"), ("S", 2, "b"), ("F", 4, "a"), ("F", 9, "b"))
        report = self.of([half(*step, id=1) for step in steps])
        self.assertEqual(column(report, "cpu_total_ns"), {"a": 3, "b": 7})


class Communication(DeviceCase):
    def is_communication(self, name, owner="aten::mm", *options):
        events = [span(owner, 1, 9), launch(2, 1), kernel(5, 1, name=name)]
        return by_name(self.of(events, "--view", "gpu", *options))["GPU 0"]["communication_ns"] > 0

    def test_by_the_kernels_name(self):
        for name in (
            "void deep_ep::intranode::combine<bf16>()",
            "void multimem_all_reduce_kernel<float>()",
            "oneccl_allgatherv_large",
        ):
            self.assertTrue(self.is_communication(name), name)
        for name in ("at::native::reduce_kernel<512>", "vectorized_gather_kernel", "scatter_add"):
            self.assertFalse(self.is_communication(name), name)

    def test_by_the_operator_that_launched_it(self):
        self.assertTrue(self.is_communication("barrier_kernel", "symm_mem::barrier"))
        self.assertFalse(self.is_communication("nvjet", "symm_mem::fused_all_gather_matmul"))
        self.assertFalse(self.is_communication("nvjet", "backward_and_allreduce"))

    def test_by_a_users_pattern(self):
        self.assertFalse(self.is_communication("ring_step", "my_exchange"))
        for pattern in ("^ring_", "other|exchange"):
            options = ("--communication", pattern)
            self.assertTrue(self.is_communication("ring_step", "my_exchange", *options))


if __name__ == "__main__":
    main()
