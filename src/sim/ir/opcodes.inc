// CUJIT_OPCODE(name, Role, "the name of each variant")

// These eleven take integers and floats. An integer product is its low half.
CUJIT_OPCODE(add, computes, "")
CUJIT_OPCODE(sub, computes, "")
CUJIT_OPCODE(mul, computes, "")
CUJIT_OPCODE(mad, computes, "")
CUJIT_OPCODE(div, computes, "")
CUJIT_OPCODE(rcp, computes, "")
CUJIT_OPCODE(sqrt, computes, "")
CUJIT_OPCODE(abs, computes, "")
CUJIT_OPCODE(neg, computes, "")
CUJIT_OPCODE(min, computes, "")
CUJIT_OPCODE(max, computes, "")

// Integers.
CUJIT_OPCODE(mul_high, computes, "")
CUJIT_OPCODE(mul_wide, computes, "")
CUJIT_OPCODE(rem, computes, "")
CUJIT_OPCODE(sad, computes, "")
CUJIT_OPCODE(mul24, computes, "")
CUJIT_OPCODE(dp2a, computes, "")  // `from` is the type of the second factor, as for the next.
CUJIT_OPCODE(dp4a, computes, "")
CUJIT_OPCODE(add_carry, acts, "")
CUJIT_OPCODE(sub_carry, acts, "")
CUJIT_OPCODE(video, computes, "")

// Bits.
CUJIT_OPCODE(and_, computes, "")
CUJIT_OPCODE(or_, computes, "")
CUJIT_OPCODE(xor_, computes, "")
CUJIT_OPCODE(cnot, computes, "")
CUJIT_OPCODE(lop3, computes, "")  // The variant is the truth table.
CUJIT_OPCODE(shl, computes, "")
CUJIT_OPCODE(shr, computes, "")
CUJIT_OPCODE(funnel, computes, "r l")
CUJIT_OPCODE(prmt, computes, "plain f4e b4e rc8 ecl ecr rc16")
CUJIT_OPCODE(popc, computes, "")
CUJIT_OPCODE(clz, computes, "")
CUJIT_OPCODE(brev, computes, "")
CUJIT_OPCODE(bfind, computes, "position shiftamt")
CUJIT_OPCODE(fns, computes, "")
CUJIT_OPCODE(bfe, computes, "")
CUJIT_OPCODE(bfi, computes, "")
CUJIT_OPCODE(szext, computes, "")
CUJIT_OPCODE(bmsk, computes, "")

// Floats.
CUJIT_OPCODE(rsqrt, computes, "")
CUJIT_OPCODE(sin, computes, "")
CUJIT_OPCODE(cos, computes, "")
CUJIT_OPCODE(lg2, computes, "")
CUJIT_OPCODE(ex2, computes, "")
CUJIT_OPCODE(tanh, computes, "")
CUJIT_OPCODE(copysign, computes, "")
CUJIT_OPCODE(flush, computes, "")  // Zeroes a subnormal, and leaves a NaN as it is.
CUJIT_OPCODE(round, computes, "")  // To a whole number of the same type.
CUJIT_OPCODE(widen, computes, "low high")  // An f16 or bf16 to f32, with a NaN's payload.
CUJIT_OPCODE(convert, computes, "")  // To `type`, from `from`. Two sources make a pair.
CUJIT_OPCODE(pack_clamped, computes, "u2 s2 u4 s4 u8 s8 u16 s16")

// Predicates and selection.
CUJIT_OPCODE(compare, computes, "eq lt le ne num")  // Each is false of a NaN.
CUJIT_OPCODE(combine, computes, "and or xor")  // Two results from two answers and one more predicate.
CUJIT_OPCODE(classify, computes, "finite infinite number notanumber normal subnormal")
CUJIT_OPCODE(select, computes, "")
CUJIT_OPCODE(pack_answers, computes, "")  // The variant is what true looks like in a half.

// Moves and addresses.
CUJIT_OPCODE(move, computes, "")
CUJIT_OPCODE(pack, computes, "")
CUJIT_OPCODE(unpack, computes, "")
CUJIT_OPCODE(address_of, computes, "")  // `symbol` plus `offset`.
CUJIT_OPCODE(frame_address, acts, "")
CUJIT_OPCODE(to_generic, computes, "")
CUJIT_OPCODE(from_generic, computes, "")
CUJIT_OPCODE(in_space, acts, "")
CUJIT_OPCODE(special, acts, "")  // The variant is a Special, and the offset its part.

// Memory.
CUJIT_OPCODE(load, accesses, "")
CUJIT_OPCODE(store, accesses, "")
CUJIT_OPCODE(atomic, accesses, "add min max inc dec and or xor exch cas")
CUJIT_OPCODE(whole_address, accesses, "")  // Only computes it.
CUJIT_OPCODE(load_parameter, computes, "")  // The kernel's, at `offset`.
CUJIT_OPCODE(load_field, acts, "")  // The frame's, at `offset`.
CUJIT_OPCODE(store_field, acts, "")
CUJIT_OPCODE(fence, acts, "")
CUJIT_OPCODE(mbarrier, accesses, "init inval arrive arrive_drop arrive_expect drop_expect expect complete test test_parity track track_counted")
CUJIT_OPCODE(pending_count, computes, "")
CUJIT_OPCODE(copy_async, acts, "")  // The variant is its size.
CUJIT_OPCODE(copy_bulk, acts, "load store push put")  // See BulkCopy.
CUJIT_OPCODE(commit_copies, acts, "small bulk")
CUJIT_OPCODE(wait_for_copies, acts, "small bulk bulk_reads")  // For all groups but the last `offset`.
CUJIT_OPCODE(fence_proxy, acts, "")
CUJIT_OPCODE(replace_in_map, acts, "address rank box shape stride step type interleave swizzle fill")
CUJIT_OPCODE(publish_map, acts, "")
CUJIT_OPCODE(acquire_map, acts, "")

// Clusters.
CUJIT_OPCODE(arrive_in_cluster, acts, "")
CUJIT_OPCODE(wait_in_cluster, acts, "")
CUJIT_OPCODE(map_to_block, acts, "")
CUJIT_OPCODE(rank_of_address, acts, "")

// Blocks and warps.
CUJIT_OPCODE(barrier, acts, "sync arrive popc and or")
CUJIT_OPCODE(active_mask, acts, "")
CUJIT_OPCODE(sync_warp, meets, "")
CUJIT_OPCODE(shuffle, meets, "up down bfly idx")
CUJIT_OPCODE(vote, meets, "all any uni ballot")
CUJIT_OPCODE(match, meets, "any all")
CUJIT_OPCODE(reduce, meets, "add min max and or xor")
CUJIT_OPCODE(elect, meets, "")

// Matrices.
CUJIT_OPCODE(multiply_matrices, meets, "")
CUJIT_OPCODE(move_tiles, meets, "")
CUJIT_OPCODE(transpose_tile, meets, "")
CUJIT_OPCODE(move_fragment, meets, "")
CUJIT_OPCODE(converge, meets, "")
CUJIT_OPCODE(warpgroup_multiply, acts, "")  // It sets its results at a later wait.
CUJIT_OPCODE(warpgroup_commit, acts, "")
CUJIT_OPCODE(warpgroup_wait, acts, "")   // The variant is how many groups may stay in flight.
CUJIT_OPCODE(warpgroup_touch, acts, "")  // The next reads `variant` sources, and writes the rest.
CUJIT_OPCODE(warpgroup_rename, acts, "")  // The same, where the next moves to `variant` of them.

// Textures and surfaces, as texture.hpp says.
CUJIT_OPCODE(sample, acts, "")
CUJIT_OPCODE(texture_size, acts, "width height depth")
CUJIT_OPCODE(surface_size, acts, "width height depth")
CUJIT_OPCODE(surface_load, acts, "")
CUJIT_OPCODE(surface_store, acts, "")
CUJIT_OPCODE(surface_reduce, acts, "add min max and or")

// Control.
CUJIT_OPCODE(nothing, acts, "")  // Stands for a PTX instruction that needs no work.
CUJIT_OPCODE(jump, jumps, "")
CUJIT_OPCODE(call, acts, "")  // Of function `variant`, or of the address in its source.
CUJIT_OPCODE(system_call, acts, "vprintf __assertfail malloc free cudaGraphSetConditional")
CUJIT_OPCODE(alloca_, acts, "")
CUJIT_OPCODE(save_stack, acts, "")
CUJIT_OPCODE(restore_stack, acts, "")
CUJIT_OPCODE(sleep, acts, "")
CUJIT_OPCODE(await_primary, acts, "")  // `griddepcontrol.wait`
CUJIT_OPCODE(launch_dependents, acts, "")
CUJIT_OPCODE(ret, stops, "")
CUJIT_OPCODE(exit, stops, "")
CUJIT_OPCODE(trap, stops, "")
CUJIT_OPCODE(miss_cases, stops, "")
CUJIT_OPCODE(unsupported, stops, "")
