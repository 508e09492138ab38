use std::collections::HashSet;

use rondo::Placement::{Replicate, Shard};
use rondo::{Arg, DeviceMesh, DpPolicy, ErrorKind, Layout, Result, Sharding, Split, Worker};

use crate::support::*;

#[test]
fn layouts_follow_the_algebra() -> Result<()> {
    let layout = Layout::new(&[(2, 4), (2, 1)])?;
    assert_eq!((layout.size(), layout.ranks()?), (4, vec![0, 1, 4, 5]));
    assert_eq!(layout.complement(8)?.ranks()?, [0, 2]);
    assert_eq!(layout.global_ranks(8)?, [[0, 1, 4, 5], [2, 3, 6, 7]]);
    assert_eq!(layout.remap(&[7, 6, 5, 4, 3, 2, 1, 0])?, [[7, 6, 3, 2], [5, 4, 1, 0]]);
    assert_eq!(layout.compose(&Layout::new(&[(2, 2)])?)?.ranks()?, [0, 4]);
    assert_eq!(Layout::new(&[(2, 3), (3, 1)])?.coalesce()?.dims(), [[(6, 1)]]);
    assert!(layout.check_non_overlap() && !Layout::new(&[(2, 1), (2, 1)])?.check_non_overlap());
    assert_eq!(layout.global_ranks(usize::MAX / 2).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(Layout::new(&[(1 << 62, 1)])?.ranks().unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert_eq!(Layout::nested(&[&[(1, 1); 300]]).unwrap_err().kind(), ErrorKind::InvalidArgument);
    Ok(())
}

#[test]
fn layouts_compare_hash_and_serialise() -> Result<()> {
    let nested = Layout::nested(&[&[(2, 12), (2, 1)], &[(3, 4)]])?;
    let json = r#"{"version": 1, "sizes": [[2, 2], 3], "strides": [[12, 1], 4]}"#;
    assert_eq!((nested.to_json()?, Layout::from_json(json)?), (json.into(), nested.clone()));
    let same = [Layout::new(&[(6, 1)])?, Layout::nested(&[&[(2, 3), (3, 1)]])?, nested];
    assert_eq!(HashSet::from(same).len(), 2);
    Ok(())
}

#[test]
fn a_mesh_is_sliced_flattened_and_asked() -> Result<()> {
    let mesh = DeviceMesh::new(&[("dp", 2), ("cp", 2), ("tp", 3)], 4)?;
    let slice = mesh.slice(&["tp", "dp"])?;
    assert_eq!(
        (slice.dims(), slice.ranks()?),
        (vec![("tp", 3), ("dp", 2)], vec![3, 9, 4, 10, 5, 11])
    );
    assert_eq!((slice.coordinate(10)?, slice.group("tp", 10)?), (vec![1, 1], vec![9, 10, 11]));
    assert_eq!(slice.groups("dp")?.collect::<Vec<_>>(), [[3, 9], [4, 10], [5, 11]]);
    assert_eq!((slice.rank_at(1), slice.rank_at(6), slice.asker()), (Some(9), None, 4));
    assert_eq!(slice.layout()?, Layout::new(&[(3, 1), (2, 6)])?);
    assert_eq!(slice.for_rank(0)?.ranks()?, [0, 6, 1, 7, 2, 8]);

    drop(mesh);
    let flat = slice.flatten(None)?;
    assert_eq!(flat.root()?.slice(&["tp_dp"])?.ranks()?, slice.ranks()?);
    assert_eq!(flat.unflatten("tp_dp", &[("a", 3), ("b", 2)])?.group("b", 4)?, [4, 10]);
    assert_eq!(refused(slice.slice(&["cp"]), "dp").kind(), ErrorKind::NotFound);
    assert_eq!(slice.coordinate(0).unwrap_err().kind(), ErrorKind::NotFound);
    Ok(())
}

#[test]
fn uneven_shards_lose_no_row() -> Result<()> {
    let mesh = DeviceMesh::with_ranks(&[("tp", 4)], &[9, 7, 5, 3], 9)?;
    for (rank, origin, rows) in [(9, 0, 2), (7, 2, 2), (5, 4, 1), (3, 5, 0)] {
        let piece = mesh.shard(&[5, 3], &[Shard(0)], rank)?;
        assert!(piece.origin == [origin, 0] && piece.extent == [rows, 3], "{piece:?}");
    }
    refused(mesh.shard(&[5], &[Shard(0), Replicate], 9), "takes as many placements");
    refused(Sharding::over_mesh(&mesh, &[&[]]), "takes as many placements");

    let policy = DpPolicy { cube: Split::RowWise, cube_start: 8, ..Default::default() };
    let specs = policy.resolve(&[5, 3], 4, 2, 2, 1)?;
    let places: Vec<_> =
        specs.iter().map(|s| (s.sip, s.cube, s.pe, s.offset_bytes, s.nbytes)).collect();
    assert_eq!(places, [(1, 8, 0, 0, 36), (1, 8, 1, 0, 36), (1, 9, 0, 36, 24), (1, 9, 1, 36, 24)]);
    refused(policy.resolve(&[5], 4, 1 << 32, 1, 0), "num_pe");
    Ok(())
}

#[test]
fn shards_run_on_their_cubes() -> Result<()> {
    let worker = Worker::options().core_count(3).cube_count(3).build()?;
    let mesh = DeviceMesh::with_ranks(&[("tp", 2)], &[2, 0], 0)?;
    let policy = DpPolicy { cube: Split::RowWise, cube_start: 1, ..Default::default() };
    for (sharding, expected) in [
        (Sharding::over_mesh(&mesh, &[&[Shard(1)]])?, [20, 20, 1, 20, 20, 1]),
        (Sharding::by_policies(&[policy])?, [10, 10, 10, 21, 21, 21]),
    ] {
        let sharding = sharding.pass_index();
        let callable = worker.bind(define(
            |call| {
                call.write(0)?.fill(10 * call.cube() as i32 + call.scalar::<i32>(0)?);
                Ok(())
            },
            |orch, kernel| {
                let all = orch.tensor(0)?;
                assert_eq!(orch.submit_shards(kernel.task(&[all.output()]), &sharding)?.get(), 1);
                let last = all.piece(&mesh.shard(&all.shape(), &[Shard(1)], 0)?)?;
                assert!(orch.read::<i32>(&last)?.iter().eq(&[expected[2], expected[5]]));
                Ok(())
            },
        ))?;
        let mut data = [0; 6];
        callable.run([Arg::output(&mut data).reshape(&[2, 3])?], &[])?;
        assert_eq!(data, expected);
    }
    Ok(())
}
