use rondo::{View, ViewMut};

use crate::support::{random, refused};

fn listed(view: View<i32>) -> Vec<i32> {
    view.iter().copied().collect()
}

#[test]
fn views_name_the_right_elements() -> rondo::Result<()> {
    let data: Vec<i32> = (0..12).collect();
    let matrix = View::from(&data).reshape(&[3, 4])?;
    assert_eq!((matrix.shape().to_vec(), matrix.strides().to_vec()), (vec![3, 4], vec![4, 1]));
    assert_eq!((matrix[[2, 1]], matrix.get(&[3, 0]), matrix.get(&[0])), (9, None, None));
    assert_eq!(matrix.row(1)?.as_slice()?, [4, 5, 6, 7]);
    assert_eq!(matrix.row(1)?.row(2)?[[]], 6);
    assert_eq!(listed(matrix.slice(1, 1..=2)?), [1, 2, 5, 6, 9, 10]);
    assert_eq!(listed(matrix.tile(&[1, 2], &[2, 2])?.transpose(0, 1)?), [6, 10, 7, 11]);
    assert_eq!(listed(matrix.slice_by(0, 2, -1, -2)?.slice(1, 3..)?), [11, 3]);
    assert_eq!(matrix.slice(1, 4..)?.as_slice()?, [0; 0]);
    Ok(())
}

#[test]
fn views_never_leave_their_memory() -> rondo::Result<()> {
    let matrix = View::from(&[0; 12]).reshape(&[3, 4])?;
    refused(matrix.slice(2, ..), "has no number 2");
    refused(matrix.slice(0, ..=usize::MAX), "is not within dimension 0");
    refused(matrix.row(3), "3..4 is not within");
    refused(matrix.slice_by(0, 0, 3, 0), "slice from 0 to 3 by 0");
    refused(matrix.tile(&[2, 0], &[2, 1]), "has no tile of [2, 1] at [2, 0]");
    refused(matrix.tile(&[0], &[1]), "has no tile");
    refused(matrix.tile(&[0, usize::MAX], &[1, 1]), "has no tile");
    refused(matrix.transpose(0, 1 << 32), "to exchange");
    refused(matrix.reshape(&[13]), "has no view of shape [13]");
    refused(matrix.transpose(0, 1)?.as_slice(), "is not contiguous");
    Ok(())
}

#[test]
#[should_panic(expected = "index [0, 4] is outside a view of shape [3, 4]")]
fn indexing_checks_each_dimension() {
    let _element = View::from(&[0; 12]).reshape(&[3, 4]).unwrap()[[0, 4]];
}

#[test]
fn the_halves_of_a_split_are_written_together() -> rondo::Result<()> {
    let mut data = [0; 6];
    let (mut left, mut right) = ViewMut::from(&mut data).reshape(&[2, 3])?.split_at(1, 1)?;
    right.fill(2);
    left.fill(1);
    right.view_mut().row(1)?.into_slice()?[1] = left.view()[[1, 0]] + 2;
    *left.get_mut(&[0, 0]).unwrap() = 9;
    assert_eq!(data, [9, 2, 2, 1, 2, 3]);
    Ok(())
}

#[test]
fn every_way_of_walking_a_view_agrees_with_indexing() -> rondo::Result<()> {
    let data: Vec<i32> = (0..4096).collect();
    let mut below = random(1);
    for _ in 0..500 {
        let shape: Vec<_> = (0..below(7)).map(|_| 1 + below(4)).collect();
        let mut view = View::from(&data[..shape.iter().product()]).reshape(&shape)?;
        for dim in 0..shape.len() {
            let size = view.shape()[dim];
            view = match below(6) {
                0 => view.slice(dim, below(size + 1)..)?,
                1 if size > 0 => {
                    view.slice_by(dim, size as isize - 1, -1, -1 - below(2) as isize)?
                }
                2 => view.transpose(dim, below(shape.len()))?,
                _ => view,
            };
        }
        let expected: Vec<_> = (0..view.len())
            .map(|mut flat| {
                let mut index = view.shape().to_vec();
                for at in index.iter_mut().rev() {
                    (flat, *at) = (flat / *at, flat % *at);
                }
                *view.get(&index).unwrap()
            })
            .collect();

        let (mut rest, stepped) = (view.iter(), below(expected.len() + 1));
        let mut found: Vec<_> = (0..stepped).map(|_| *rest.next().unwrap()).collect();
        assert_eq!(rest.len(), expected.len() - stepped);
        assert_eq!(rest.clone().nth(rest.len()), None);
        rest.for_each(|&element| found.push(element));
        assert_eq!(found, expected, "{view:?}");
        if let Ok(rows) = view.rows() {
            assert_eq!(rows.collect::<Vec<_>>().concat(), expected, "{view:?}");
        }
    }
    Ok(())
}

#[test]
fn the_rows_of_a_tile_are_slices() -> rondo::Result<()> {
    let mut data = [0; 9];
    let mut tile = ViewMut::from(&mut data).reshape(&[3, 3])?.tile(&[1, 1], &[2, 2])?;
    tile.rows_mut()?.for_each(|row| row.copy_from_slice(&[1, 2]));
    refused(tile.view().transpose(0, 1)?.rows().map(drop), "a stride of 3");
    assert_eq!(data, [0, 0, 0, 0, 1, 2, 0, 1, 2]);
    Ok(())
}
